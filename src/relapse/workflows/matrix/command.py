"""This module is the command `relapse matrix`."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds import stable
from relapse.builds.provider import BuildSpec
from relapse.model.case import Case
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.program import Target
from relapse.model.ranges import Disagreement, disagreements
from relapse.model.results import Results, gathered
from relapse.model.settings import Comparison
from relapse.storage import ledger
from relapse.storage import results as store
from relapse.storage.files import is_stream
from relapse.storage.rejudging import judged_again
from relapse.workflows import suite
from relapse.workflows.matrix import measuring, terminal
from relapse.workflows.matrix.costs import cost_table, measure_costs
from relapse.workflows.matrix.grid import grid_of
from relapse.workflows.shared import flags
from relapse.workflows.shared.output import keeping_stdout_for, print_json, progress, show


@flags.shared(without=("build", "python"))
def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TARGET...] [-- ARGUMENTS]", help="Cases or scripts. All cases by default."
        ),
    ] = None,
    module: flags.Module = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Save results here, and resume."),
    ] = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Run stored tests again too.")] = False,
    judged_before: Annotated[
        int | None,
        typer.Option(min=2, metavar="N", help="Run only the stored passes of a judge below N."),
    ] = None,
    compiled_only: Annotated[
        bool, typer.Option("--compiled-only", help="Leave out the eager tests and the controls.")
    ] = False,
    jobs: flags.Jobs = 1,
    as_json: flags.Json = False,
    releases: Annotated[str | None, flags.of_build(help="Such as 2.10..2.14.")] = None,
    builds: Annotated[
        list[str] | None,
        flags.of_build("--build", help="A release, nightly[:DATE] or wheel. Repeatable."),
    ] = None,
    pythons: Annotated[
        list[str] | None,
        flags.of_build("--python", metavar="PATH", help="An interpreter. Repeatable."),
    ] = None,
    costs: flags.Costs = None,
    *,
    judging: flags.Judging,
    building: flags.Building,
) -> None:
    """Run cases or scripts on many builds, and show where declared ranges disagree."""
    chosen = flags.many_targets(words, module, judging) or [
        Target.of([case]) for case in suite.load() if not case.declared.timed
    ]
    cases, options = [case for target in chosen for case in target.cases], judging.options
    if cases and (options.match or options.calls or options.comparison != Comparison()):
        flag = "--match" if options.match else "--calls, like each flag for comparing,"
        raise RelapseError(f"{flag} is for scripts: a case has its signature. Run them apart.")
    if judged_before and (rerun or not output):
        raise RelapseError("--judged-before chooses among stored results. Give -o, and no --rerun.")
    limits = flags.limits(costs, judging)
    tests = measuring.tests_of(chosen, options.device, compiled_only)
    plan = measuring.Plan(
        tests=tests,
        options=options,
        env=judging.variables,
        jobs=jobs,
        rerun=rerun,
        judged_before=judged_before,
    )
    specs = _specs(releases, builds or (), pythons or (), building.spec)

    stream = output if output and is_stream(output) else None
    file = None if stream else output
    with ledger.sole_use_of(file):
        saved = _resumed(file, cases)
        try:
            troubles = measuring.measure(plan, specs, saved, progress)
            unmeasured = measure_costs(plan, limits, specs, saved)
        finally:
            if stream:
                store.write(stream, saved.results)

    shown = _only(saved.results, plan)
    found = disagreements({case.id: case for case in cases}.values(), saved.results)
    grid = grid_of(shown)
    with keeping_stdout_for(output):
        if as_json:
            listed = [
                {"case": d.case.id, "module": str(d.case.module), "edits": dict(d.edits)}
                for d in found
            ]
            print_json(**json.loads(store.dumps(shown)), disagreements=listed, untested=troubles)
        else:
            print(terminal.page(grid), end="")
            for line in cost_table(shown, limits):
                show(line)
            _show(found)
    if troubles:
        raise CannotTell("Not every build was tested.\n" + "\n".join(troubles))
    if unmeasured:
        raise CannotTell("\n".join(unmeasured))
    if not grid.columns:
        raise CannotTell(" ".join(("Nothing ran.", *grid.notes)))
    red = [result for run in shown.runs for result in run.results if result.verdict.red]
    if red and all(result.device == "script" for result in red):  # a script is red only if invalid
        raise CannotTell(f"{red[0].subject} could not be judged: {red[0].reason}")
    raise typer.Exit(any(cell.verdict.red for _, _, cell in grid.news()))


def _specs(
    releases: str | None, builds: Sequence[str], pythons: Sequence[str], base: BuildSpec
) -> list[BuildSpec]:
    listed = stable.releases(releases, base.flavour, base.index) if releases else []
    specs = [replace(base, build=build) for build in (*listed, *builds)]
    # Beside a build, the flavour is that build's. With none, `provide` explains that it has no use.
    specs += [replace(BuildSpec() if specs else base, python=python) for python in pythons]
    return list(dict.fromkeys(specs)) or [base]


def _resumed(path: Path | None, at_hand: Sequence[Case]) -> ledger.Ledger:
    stored = store.read(path) if path and store.exists(path) else Results()
    cases = measuring.cases_in(stored, at_hand)
    current = judged_again(stored, cases)
    kept = {
        name for subject in current.subjects.values() for name in (subject.id, subject.former_id)
    }
    if gone := sorted(stored.subjects.keys() - kept):
        if not current.subjects:
            raise RelapseError(
                f"{path} holds only cases that are not in this suite, such as {gone[0]}. "
                "Run from their project's folder, or choose another file."
            )
        if path and path.resolve().is_relative_to(suite.default_root().resolve()):
            progress(f"dropping the results of cases that no longer exist: {', '.join(gone)}")
        else:  # they may be those of the suite that the file lies in
            current = judged_again(stored, cases, keep_others=True)
    saved = ledger.Ledger(path, current)
    saved.save()
    if path:
        store.forget(path, [s for s in stored.subjects.values() if s.id not in current.subjects])
    return saved


def _only(results: Results, plan: measuring.Plan) -> Results:
    wanted = {test.id for test in plan.tests}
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
