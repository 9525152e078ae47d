"""relapse check"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds.checkouts import Checkout
from relapse.builds.provider import provide
from relapse.cli import flags
from relapse.cli.output import finding_to_json, print_json, progress
from relapse.execution.runner import DEFAULT_LIMIT
from relapse.model.errors import CannotTell
from relapse.model.finding import Answer, Finding
from relapse.model.machine import Machine
from relapse.workflows.check import check, name_of, resolve, runner_for
from relapse.workflows.commits import laid_over, qualify
from relapse.workflows.options import Options
from relapse.workflows.scripts import Script


def command(
    target: flags.Target,
    arguments: flags.ScriptArguments = None,
    find_fix: Annotated[bool, typer.Option("--find-fix", help="Swap exit codes 0 and 1.")] = False,
    checkout: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Lay this PyTorch clone's Python over the build."),
    ] = None,
    match: flags.Match = None,
    attempts: flags.Attempts = None,
    timeout: flags.Timeout = DEFAULT_LIMIT,
    device: flags.Device = None,
    env: flags.Env = None,
    keep: flags.Keep = None,
    rtol: flags.Rtol = None,
    atol: flags.Atol = None,
    strides: flags.Strides = False,
    as_json: flags.Json = False,
    build: flags.Build = None,
    python: flags.Python = None,
    variant: flags.Variant = None,
    packages: flags.With = None,
    index: flags.Index = None,
) -> None:
    """Is the bug in this build? Exits 0 if absent, 1 if present, 125 if it cannot tell."""
    sys.dont_write_bytecode |= checkout is not None  # a case's module may import the install
    clone = Checkout.at(checkout) if checkout else None
    chosen = resolve(target, arguments or ())
    settings = flags.settings(env)
    spec = flags.build_spec(build, python, variant, packages, index)
    options = Options(
        attempts=attempts,
        limit=timeout or None,
        keep=keep,
        device=device,
        match=match,
        rtol=rtol,
        atol=atol,
        strides=strides,
    )

    machine: Machine | None = None
    try:
        with (
            provide(spec) as wheel,
            laid_over(clone, wheel) as (built, needed),
            runner_for(chosen, built, {**settings, **needed}) as runner,
        ):
            machine = runner.machine
            over = f"{clone.head[:10]} over " if clone else ""
            progress(f"checking {name_of(chosen)} on {over}{machine}")
            finding = check(chosen, runner, options)
            if clone:
                unnamed = isinstance(chosen, Script) and not match
                finding = qualify(finding, clone, machine, any_failure_counts=unnamed)
    except CannotTell as error:
        finding = Finding(Answer.UNTESTABLE, str(error), tries=0)

    if as_json:
        described = machine and asdict(machine)
        print_json(
            target=name_of(chosen),
            machine=described,
            checkout=clone and clone.head,
            env=settings,
            **finding_to_json(finding),
        )
    else:
        _show(finding)
    raise typer.Exit(finding.answer.exit_code(find_fix=find_fix))


def _show(finding: Finding) -> None:
    if finding.failure:
        progress(finding.failure.traceback or finding.output[-4000:])
    print(f"{finding.answer.value}: {finding.reason}")
    if finding.tries > 1:
        print(f"tries: {finding.tries}")
    for note in finding.notes:
        print(f"note: {note}")
