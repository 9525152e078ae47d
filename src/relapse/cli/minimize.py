"""relapse minimize"""

import os
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds.provider import provide
from relapse.cli import flags
from relapse.cli.output import error, print_json, progress
from relapse.execution.runner import DEFAULT_LIMIT
from relapse.model.errors import CannotTell, RelapseError
from relapse.workflows.check import parse_script
from relapse.workflows.minimize.layout import count_lines
from relapse.workflows.minimize.session import DEFAULT_BUDGET, Minimizer
from relapse.workflows.minimize.trials import Trials
from relapse.workflows.options import Options
from relapse.workflows.scripts import Script
from relapse.workflows.store import failure_to_json, write_whole

_INTERRUPTED = 130


def command(
    script: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Left as it is.")],
    out: Annotated[Path, typer.Option("-o", "--out", dir_okay=False, help="Gets the result.")],
    arguments: flags.ScriptArguments = None,
    budget: flags.Budget = DEFAULT_BUDGET,
    jobs: flags.Jobs = flags.DEFAULT_JOBS,
    match: flags.Match = None,
    attempts: flags.Attempts = None,
    timeout: flags.Timeout = DEFAULT_LIMIT,
    env: flags.Env = None,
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
    """Cut a script down to a short check that fails while its bug is present."""
    parse_script(script)
    if out.exists() and out.samefile(script):
        raise RelapseError(f"{out} is the script itself, which is never changed. Give another -o.")
    if not os.access(out.parent, os.W_OK):
        raise RelapseError(
            f"Cannot write in {out.parent.resolve()}. Make that folder, or give another -o."
        )
    chosen, settings = Script(script, tuple(arguments or ())), flags.settings(env)
    spec = flags.build_spec(build, python, variant, packages, index)
    options = Options(
        attempts=attempts, limit=timeout or None, match=match, rtol=rtol, atol=atol, strides=strides
    )
    before = count_lines(script.read_text(encoding="utf-8", errors="replace"))
    kept: list[int] = []

    def keep(text: str) -> None:
        write_whole(out, text)
        kept.append(count_lines(text))

    started = time.monotonic()
    try:
        with (
            provide(spec) as built,
            Trials(built, settings, script.resolve().parent, options, jobs) as trials,
        ):
            outcome = Minimizer(trials, progress, keep).run(chosen, budget)
            machine = trials.machine
    except KeyboardInterrupt:
        if kept:
            error(f"Interrupted. {out} has the best result so far: {kept[-1]} lines, unconfirmed.")
        raise typer.Exit(_INTERRUPTED) from None
    seconds, tried = time.monotonic() - started, len(trials.candidates)

    if as_json:
        print_json(
            script=str(script),
            out=str(out),
            machine=asdict(machine),
            failure=failure_to_json(outcome.failure),
            lines={"before": before, "after": kept[-1]},
            confirmed=outcome.confirmed,
            finished=outcome.finished,
            candidates=tried,
            compiled_runs=trials.compiled_runs,
            seconds=round(seconds, 1),
            notes=list(outcome.notes),
        )
    else:
        print(f"{out}: {kept[-1]} lines, from {before}; {outcome.failure}")
        print(f"{tried} candidates, {trials.compiled_runs} compiled runs, {seconds:.0f} s")
        if not outcome.finished:
            print("note: the budget ran out; a larger --budget may take it further")
        for note in outcome.notes:
            print(f"note: {note}")
    if not outcome.confirmed:
        raise CannotTell(
            f"No standalone check showed the bug in a new interpreter. {out} has the reduced "
            f"script without one; `relapse check {out}` compares it with eager."
        )
