"""This module is the command `relapse minimize`."""

import importlib.util
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds.provider import provide
from relapse.judge.bench import Bench
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell, RelapseError
from relapse.process.environment import compiler_settings
from relapse.source.layout import count_lines
from relapse.source.writer import with_environment
from relapse.storage.files import is_stream, write_whole
from relapse.workflows.minimize.candidates import Candidates
from relapse.workflows.minimize.session import DEFAULT_BUDGET, Minimizer
from relapse.workflows.shared import flags, targets
from relapse.workflows.shared.output import error, keeping_stdout_for, print_json, progress, show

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
    costs: flags.Costs = None,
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
    streams, folder = is_stream(out), Path(os.path.realpath(out)).parent
    if not (streams or os.access(folder, os.W_OK)):
        raise RelapseError(f"Cannot write in {folder}. Make that folder, or give another -o.")
    options = replace(judging.options, costs=flags.own_limits(costs, judging, needed=True))
    jobs = 1 if any(limit.cost.is_time for limit in options.costs) else jobs
    variables, spec = judging.variables, building.spec
    judging.announce_environment(scripts=True, cases=False)
    given = importlib.util.decode_source(script.read_bytes())
    before = count_lines(given)
    kept: list[str] = []

    # Setting the compiler's variables takes a line for each, and one to import `os`.
    room = before - count_lines(with_environment("", judging.compiler_settings))

    def keep(text: str) -> None:
        write(with_environment(text, judging.compiler_settings))

    def write(text: str) -> None:
        if not streams:
            write_whole(out, text)
        kept[:] = [text]

    started = time.monotonic()
    try:
        with (
            provide(spec) as built,
            Pool(built, variables, jobs=1 if judging.in_place else jobs) as pool,
        ):
            bench, beside = Bench(pool, options), script.resolve().parent
            candidates = Candidates(bench, beside, judging.surroundings, compiler_settings())
            minimized = Minimizer(candidates, progress, keep, room).run(chosen, budget)
            if not minimized.text:  # nothing that shows the bug is as short as the script
                write(given)
            machine = pool.machine
    except KeyboardInterrupt:
        if kept:
            lines = count_lines(kept[0])
            error(f"Interrupted. {out} has the best result so far: {lines} lines, unconfirmed.")
        raise typer.Exit(_INTERRUPTED) from None
    finally:
        if streams and kept:
            write_whole(out, kept[0])
    seconds, tried, after = time.monotonic() - started, len(candidates.tried), count_lines(kept[0])

    with keeping_stdout_for(out):
        if as_json:
            print_json(
                script=str(script),
                out=str(out),
                machine=machine,
                failure=minimized.failure,
                lines={"before": before, "after": after},
                confirmed=minimized.confirmed,
                finished=minimized.finished,
                candidates=tried,
                compiled_runs=bench.tries,
                seconds=round(seconds, 1),
                notes=list(minimized.notes),
            )
        else:
            show(f"{out}: {after} lines, from {before}; {minimized.failure}")
            print(f"{tried} candidates, {bench.tries} compiled runs, {seconds:.0f} s")
            if machine.is_emulated:
                print(
                    f"note: the GPU was emulated, as it is by `relapse check --emulate-gpu {out}`"
                )
            if not minimized.finished:
                print("note: the budget ran out; a larger --budget may take it further")
            for note in minimized.notes:
                show(f"note: {note}")
    if not minimized.confirmed:
        raise CannotTell(
            f"No standalone check of at most {before} lines showed the bug in a new interpreter. "
            f"{out} has the shortest script without one; `relapse check {out}` compares it with "
            "eager."
        )
