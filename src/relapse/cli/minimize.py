"""relapse minimize"""

import os
import time
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds.provider import provide
from relapse.cli import flags
from relapse.cli.output import error, print_json, progress
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell, RelapseError
from relapse.rewriting.layout import count_lines
from relapse.storage.files import write_whole
from relapse.workflows import targets
from relapse.workflows.minimize.session import DEFAULT_BUDGET, Minimizer
from relapse.workflows.minimize.trials import Trials

_INTERRUPTED = 130


@flags.shared(without=("calls", "device", "keep"))
def command(
    script: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Left as it is.")],
    out: Annotated[Path, typer.Option("-o", "--out", dir_okay=False, help="Gets the result.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARGUMENTS]", help="Passed to the script.")
    ] = None,
    budget: flags.Budget = DEFAULT_BUDGET,
    jobs: flags.Jobs = flags.DEFAULT_JOBS,
    *,
    judging: flags.Judging,
    as_json: flags.Json = False,
    building: flags.Building,
) -> None:
    """Cut a script down to a short check that fails while its bug is present."""
    if script.suffix == ".ipynb":
        raise RelapseError(
            f"{script} is a notebook. Make a script of it with `relapse check --save-repro`."
        )
    chosen = targets.script(script, tuple(arguments or ()))
    if out.exists() and out.samefile(script):
        raise RelapseError(f"{out} is the script itself, which is never changed. Give another -o.")
    if not os.access(out.parent, os.W_OK):
        raise RelapseError(
            f"Cannot write in {out.parent.resolve()}. Make that folder, or give another -o."
        )
    variables, spec = judging.variables, building.spec
    before = count_lines(script.read_text(encoding="utf-8", errors="replace"))
    kept: list[int] = []

    def keep(text: str) -> None:
        write_whole(out, text)
        kept.append(count_lines(text))

    started = time.monotonic()
    try:
        with (
            provide(spec) as built,
            Trials(
                Pool(built, variables, jobs=jobs), script.resolve().parent, judging.options
            ) as trials,
        ):
            minimized = Minimizer(trials, progress, keep).run(chosen, budget)
            machine = trials.pool.machine
    except KeyboardInterrupt:
        if kept:
            error(f"Interrupted. {out} has the best result so far: {kept[-1]} lines, unconfirmed.")
        raise typer.Exit(_INTERRUPTED) from None
    seconds, tried = time.monotonic() - started, len(trials.candidates)

    if as_json:
        print_json(
            script=str(script),
            out=str(out),
            machine=machine,
            failure=minimized.failure,
            lines={"before": before, "after": kept[-1]},
            confirmed=minimized.confirmed,
            finished=minimized.finished,
            candidates=tried,
            compiled_runs=trials.compiled_runs,
            seconds=round(seconds, 1),
            notes=list(minimized.notes),
        )
    else:
        print(f"{out}: {kept[-1]} lines, from {before}; {minimized.failure}")
        print(f"{tried} candidates, {trials.compiled_runs} compiled runs, {seconds:.0f} s")
        if not minimized.finished:
            print("note: the budget ran out; a larger --budget may take it further")
        for note in minimized.notes:
            print(f"note: {note}")
    if not minimized.confirmed:
        raise CannotTell(
            f"No standalone check showed the bug in a new interpreter. {out} has the reduced "
            f"script without one; `relapse check {out}` compares it with eager."
        )
