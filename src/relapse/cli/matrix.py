"""relapse matrix"""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds import provider
from relapse.builds.provider import BuildSpec
from relapse.cli import flags
from relapse.cli.output import print_json, progress
from relapse.execution.runner import DEFAULT_LIMIT
from relapse.model.case import Case
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.ranges import Disagreement, disagreements
from relapse.model.results import Results, gathered
from relapse.reports import terminal
from relapse.reports.grid import grid_of
from relapse.workflows import ledger, matrix, store, suite
from relapse.workflows.check import Report, resolve
from relapse.workflows.options import Options


def command(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TARGET...]", help="Cases or scripts. All cases by default."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Save results here, and resume."),
    ] = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Run stored tests again too.")] = False,
    compiled_only: Annotated[
        bool, typer.Option("--compiled-only", help="Leave out the eager tests and the controls.")
    ] = False,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, help="Tests to run at once.")] = 1,
    device: flags.Device = None,
    match: flags.Match = None,
    attempts: flags.Attempts = None,
    timeout: flags.Timeout = DEFAULT_LIMIT,
    env: flags.Env = None,
    keep: flags.Keep = None,
    as_json: flags.Json = False,
    releases: Annotated[
        str | None, typer.Option(help="Such as 2.10..2.14.", rich_help_panel="Build")
    ] = None,
    build: Annotated[
        list[str] | None,
        typer.Option(
            help="A release, nightly[:DATE] or wheel. Repeatable.", rich_help_panel="Build"
        ),
    ] = None,
    python: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="An interpreter. Repeatable.", rich_help_panel="Build"),
    ] = None,
    variant: flags.Variant = None,
    packages: flags.With = None,
    index: flags.Index = None,
) -> None:
    """Run cases or scripts on many builds, and show where declared ranges disagree."""
    chosen = [resolve(target) for target in targets] if targets else [Report(tuple(suite.load()))]
    cases = [case for target in chosen if isinstance(target, Report) for case in target.cases]
    if match and cases:
        raise RelapseError("--match is for scripts: a case has its signature. Run them apart.")
    plan = matrix.Plan(
        tests=matrix.tests_of(chosen, device, compiled_only),
        options=Options(attempts=attempts, limit=timeout or None, keep=keep, match=match),
        env=flags.settings(env),
        jobs=jobs,
        rerun=rerun,
    )
    flavour = flags.build_spec(None, None, variant, packages, index)
    specs = _specs(releases, build or (), python or (), flavour)

    with ledger.sole_use_of(output):
        book = ledger.Ledger(output, _resumed(output, cases))
        book.save()
        troubles = matrix.measure(plan, specs, book, progress)

    shown = _only(book.results, plan)
    found = disagreements({case.id: case for case in cases}.values(), book.results)
    grid = grid_of(shown)
    if as_json:
        listed = [
            {"case": d.case.id, "module": str(d.case.module), "edits": d.edits} for d in found
        ]
        print_json(**json.loads(store.dumps(shown)), disagreements=listed, untested=troubles)
    else:
        print(terminal.page(grid), end="")
        _show(found)
    if troubles:
        raise CannotTell("Not every build was tested.\n" + "\n".join(troubles))
    if not grid.columns:
        raise CannotTell(" ".join(("Nothing ran.", *grid.notes)))
    raise typer.Exit(any(cell.verdict.red for _, _, cell in grid.news()))


def _specs(
    releases: str | None, builds: Sequence[str], pythons: Sequence[str], flavour: BuildSpec
) -> list[BuildSpec]:
    listed = provider.releases(releases, flavour.variant, flavour.index) if releases else []
    specs = [replace(flavour, build=build) for build in (*listed, *builds)]
    # Beside a build, the flavour is that build's. With none, `provide` explains that it has no use.
    specs += [replace(BuildSpec() if specs else flavour, python=python) for python in pythons]
    return list(dict.fromkeys(specs)) or [flavour]


def _resumed(path: Path | None, at_hand: Sequence[Case]) -> Results:
    if path is None or not path.exists():
        return Results()
    stored = store.read(path)
    current = stored.judged_again(ledger.cases_in(stored, at_hand))
    if gone := sorted(stored.subjects.keys() - current.subjects.keys()):
        if not current.subjects:
            raise RelapseError(
                f"{path} holds only cases that are not in this suite, such as {gone[0]}. "
                "Run from their project's folder, or choose another file."
            )
        progress(f"dropping the results of cases that no longer exist: {', '.join(gone)}")
    return current


def _only(results: Results, plan: matrix.Plan) -> Results:
    wanted = set(map(matrix.id_of, plan.tests))
    runs = (
        replace(run, results=tuple(result for result in run.results if result.id in wanted))
        for run in results.runs
    )
    return gathered(results.subjects, runs)


def _show(found: Sequence[Disagreement]) -> None:
    if found:
        print("\nDeclared ranges that disagree with the measurement, and what would agree:")
    for disagreement in found:
        case = disagreement.case
        print(f"{os.path.relpath(case.module)}, {case.form}:")
        for device, edit in disagreement.edits.items():
            print(f"    {edit}" + (f"  # in a form for {device} alone" if device else ""))
