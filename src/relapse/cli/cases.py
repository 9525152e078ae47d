"""relapse run, and relapse list"""

import importlib.util
import os
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from relapse.builds.provider import provide
from relapse.cli import flags
from relapse.cli.output import print_json, progress
from relapse.execution.runner import Runner
from relapse.model.case import DEVICES, Case
from relapse.model.machine import Machine
from relapse.model.program import Subject
from relapse.workflows import suite


def run(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[PYTEST ARGUMENTS]")] = None,
) -> None:
    """Run the installed cases from any folder, as in `relapse run -m cuda -n 4`."""
    exec_pytest(arguments or [])


def exec_pytest(arguments: list[str]) -> NoReturn:
    """The project that the user happens to be in has no say, and the install is not written to."""
    root = suite.bundled_root()
    fixed = [
        *("-p", "relapse.plugin", "-p", "no:cacheprovider", "--noconftest"),
        *(f"--config-file={os.devnull}", f"--rootdir={root}", "--import-mode=importlib"),
        f"--installed-cases={root / suite.MODULES}",
    ]
    # `-m pytest` would put the current folder first, and that may be a PyTorch clone.
    pytest = importlib.util.find_spec("pytest")
    assert pytest and pytest.origin
    main = os.fspath(Path(pytest.origin).with_name("__main__.py"))
    os.execv(sys.executable, [sys.executable, main, *fixed, *arguments])


@flags.shared(without=("packages", "index"))
def list_cases(
    device: flags.Device = None,
    silent: Annotated[
        bool, typer.Option("--silent", help="Only wrong results with no error.")
    ] = False,
    as_json: flags.Json = False,
    *,
    building: flags.Building,
) -> None:
    """Show the cases, and what each declares about this build."""
    roots = dict.fromkeys((suite.bundled_root(), suite.default_root()))
    cases = {case.id: case for root in roots for case in suite.load(root)}.values()
    with provide(building.spec) as built, Runner(built, isolation="spawn") as runner:
        machine = runner.machine
    rows = [(case, _statuses(case, machine, device)) for case in cases]
    rows = [(case, on) for case, on in rows if on and (case.declared.silent or not silent)]

    if as_json:
        listed = [
            {**asdict(Subject.of(case)), "silent": case.declared.silent, "status": statuses}
            for case, statuses in rows
        ]
        print_json(machine=machine, cases=listed)
        return
    progress(str(machine))
    forms = Counter(case.name for case in cases)
    names = [f"{c.name}::{c.form}" if forms[c.name] > 1 else c.name for c, _ in rows]
    width = max(map(len, names), default=0)
    print(f"{'case':{width}}  {'cpu':8} {'cuda':8} symptom")
    for name, (case, statuses) in zip(names, rows, strict=True):
        cells = " ".join(f"{statuses.get(device, '-'):8}" for device in DEVICES)
        print(f"{name:{width}}  {cells} {'[silent] ' * case.declared.silent}{case.title}")
    print(f"{len({case.declared.issue for case, _ in rows})} reports, in {len(rows)} forms")


def _statuses(case: Case, machine: Machine, device: str | None) -> dict[str, str]:
    def status(on: str) -> str:
        return case.declared.status(machine, on).value if case.declared.windows else "guard"

    return {v.device: status(v.device) for v in case.variants() if device in (None, v.device)}
