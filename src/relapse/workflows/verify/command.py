"""This module is the command `relapse verify`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from relapse.builds.provider import BuildSpec, provide
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.program import Target
from relapse.workflows import suite
from relapse.workflows.shared import flags
from relapse.workflows.shared.output import print_json, progress
from relapse.workflows.vary.neighbourhoods import DEFAULT_BUDGET
from relapse.workflows.verify import report as report
from relapse.workflows.verify.change import gather
from relapse.workflows.verify.ruling import Ruling
from relapse.workflows.verify.verifier import Verifier, plan


def _of_change(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Change", **settings)


@flags.shared()
def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TARGET...] [-- ARGUMENTS]", help="Cases, or scripts."),
    ] = None,
    module: flags.Module = None,
    patch: Annotated[
        list[Path] | None, _of_change(metavar="FILE", help="A diff, or mail. Repeatable.")
    ] = None,
    pr: Annotated[
        list[int] | None, _of_change(metavar="N", min=1, help="A PR of PyTorch's. Repeatable.")
    ] = None,
    checkout: Annotated[
        Path | None, _of_change(metavar="DIR", help="A clone, with its uncommitted work.")
    ] = None,
    base: Annotated[
        str | None, _of_change(metavar="REV", help="Where the clone's change starts.")
    ] = None,
    reverse: Annotated[bool, _of_change("--reverse", help="Test the change's revert.")] = False,
    before: Annotated[
        str | None, _of_change(metavar="PYTHON", help="An interpreter without the change.")
    ] = None,
    after: Annotated[
        str | None, _of_change(metavar="PYTHON", help="An interpreter with the change.")
    ] = None,
    whole_suite: Annotated[bool, typer.Option("--suite", help="Run every other case too.")] = False,
    vary: Annotated[bool, typer.Option("--vary", help="Run each target's neighbours too.")] = False,
    budget: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="For each side's neighbours.")
    ] = DEFAULT_BUDGET,
    jobs: Annotated[
        int, typer.Option("-j", "--jobs", min=1, help="Runs at once, with --suite or --vary.")
    ] = flags.DEFAULT_JOBS,
    costs: flags.Costs = None,
    *,
    judging: flags.Judging,
    as_json: flags.Json = False,
    building: flags.Building,
) -> None:
    """Does a change fix the bug? Exits 0 if verified, 1 if not, 125 if it cannot tell."""
    sys.dont_write_bytecode = True  # a case's module may import the install
    spec, targets = building.spec, flags.many_targets(words, module, judging)
    if not (patch or pr or checkout or before or after):
        pr = _declared_fixes(targets)
    limits = flags.limits(costs, judging)
    overlaid = bool(patch or pr or checkout)
    scripts = any(not target.cases for target in targets)
    for wrong, message in (
        (not (targets or whole_suite), "Name a case or a script to verify, or give --suite."),
        (vary and not targets, "--vary needs a case or a script to vary. Name one."),
        (limits and not targets, "--cost needs a case or a script to measure. Name one."),
        (bool(before) != bool(after), "--before and --after go together. Give both."),
        (not (overlaid or before), "Give --patch, --pr or --checkout, or --before and --after."),
        (
            before and (overlaid or reverse or spec != BuildSpec()),
            "--before and --after name both builds. Leave out the other change or build.",
        ),
        (checkout and pr, "--checkout and --pr each name the change. Give one of them."),
        (base and not checkout, "--base goes with --checkout. Add that, or leave it out."),
        (
            judging.match and not scripts,
            "--match is for scripts: a case has its signature. Leave it out.",
        ),
    ):
        if wrong:
            raise RelapseError(message)
    variables = judging.variables

    try:
        cases = [case for case in suite.load() if not case.declared.timed] if whole_suite else []
        others = Target.of(cases).programs if cases else ()
        tests = plan(targets, others, judging.options.device)
        # Two runs of a user's job at once could meet in its files, its ports or its GPU's memory.
        jobs = jobs if (whole_suite or vary) and not scripts else 1
        verifier = Verifier(
            tests, judging.options, variables, jobs, budget if vary else None, limits
        )
        if overlaid:
            wanted = gather(pr or (), checkout, base, patch or (), reverse=reverse)
            with provide(spec) as built:
                found, change = verifier.verify(wanted, built)
        else:
            with provide(BuildSpec(python=before)) as old, provide(BuildSpec(python=after)) as new:
                found, change = verifier.compare(old, new), None
    except CannotTell as error:
        if as_json:
            print_json(**report.summary(Ruling.CANNOT_TELL, [str(error)]))
        raise

    if as_json:
        print_json(**report.document(found, change, variables))
    else:
        print(report.markdown(found, change, variables))
    raise typer.Exit(found.ruling.value)


def _declared_fixes(targets: list[Target]) -> list[int]:
    """Returns the targets' fixes, or nothing unless each is a case that names one."""
    fixes = [{case.declared.fix or 0 for case in target.cases} - {0} for target in targets]
    numbers = sorted(set().union(*fixes)) if all(fixes) else []
    if numbers:
        progress(f"verifying the declared fix: --pr {' --pr '.join(map(str, numbers))}")
    return numbers
