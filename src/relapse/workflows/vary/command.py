"""This module is the command `relapse vary`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds.provider import provide
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.outcome import Answer
from relapse.process.environment import cache_folder
from relapse.storage.digests import short_hash
from relapse.storage.files import write_whole
from relapse.workflows.shared import flags
from relapse.workflows.shared.output import print_json, progress, show
from relapse.workflows.vary import neighbourhoods
from relapse.workflows.vary import report as report


@flags.shared(without=("keep", "match"))
def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="TARGET... [-- ARGUMENTS]", help="Cases, or scripts."),
    ] = None,
    budget: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Start no neighbour after this long.")
    ] = neighbourhoods.DEFAULT_BUDGET,
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="DIR", file_okay=False, help="Gets the scripts."),
    ] = None,
    jobs: flags.Jobs = flags.DEFAULT_JOBS,
    *,
    judging: flags.Judging,
    as_json: flags.Json = False,
    building: flags.Building,
) -> None:
    """Change one thing at a time. Exits 1 if the target passes and a neighbour fails."""
    targets, variables = flags.many_targets(words, None, judging), judging.variables
    if not targets:
        raise RelapseError("Name a TARGET: a case's number or name, or a script.")
    try:
        with provide(building.spec) as built, Pool(built, variables, jobs=jobs) as pool:
            progress(f"varying on {(machine := pool.machine)}")
            forms = neighbourhoods.forms_of(targets, pool, judging.options.device)
            extents = neighbourhoods.vary(forms, pool, judging.options, budget)
    except CannotTell as error:
        if as_json:
            print_json(targets=[], findings=[], neighbours=[], reason=str(error))
        raise
    files = _written(extents, out or cache_folder("vary"))
    if as_json:
        print_json(machine=machine, **report.document(extents, files))
    else:
        show(report.markdown(extents, files))
        if machine.is_emulated:
            print("\nThe GPU was emulated.")
    answer = neighbourhoods.answer_of(extents)
    if answer is Answer.UNTESTABLE:
        raise CannotTell("No neighbour could be compared with eager.")
    raise typer.Exit(answer.exit_code())


def _written(extents: Sequence[neighbourhoods.Neighbourhood], folder: Path) -> dict[str, Path]:
    """Writes each script to a file that is named after its text, so no other is replaced."""
    files = {}
    for trial in (trial for extent in extents for trial in extent.findings):
        name = "_".join(re.findall(r"[a-z0-9]+", trial.neighbour.words.lower())[:3])
        files[trial.script] = folder / f"with_{name}_{short_hash(trial.script, 6)}.py"
        write_whole(files[trial.script], trial.script)
    return files
