"""This module has the flag --for, which `list` and `diff` share."""

import shlex
from dataclasses import fields
from typing import Annotated, Any

import typer

from relapse.model.errors import RelapseError
from relapse.process.runner import Runner
from relapse.workflows.ranking.inventory import inventory
from relapse.workflows.ranking.similar import Resemblance
from relapse.workflows.shared import flags, targets
from relapse.workflows.shared.output import progress

For = Annotated[
    str | None,
    typer.Option(
        "--for",
        metavar="'PROGRAM [ARGUMENTS]'",
        help="Run this once, uncompiled, and rank the cases by what it shares with their triggers.",
    ),
]
# Nothing is judged, so only the flags that say how to run apply.
UNUSED = tuple({f.name for f in fields(flags.Judging)} - {"timeout", "calls", "env", "in_place"})


def to_json(near: Resemblance | None) -> dict[str, Any]:
    if near is None:
        return {"score": None, "shares": [], "lacks": []}
    return {"score": round(near.score, 3), "shares": near.shared, "lacks": near.missing}


def traced(line: str, runner: Runner, judging: flags.Judging) -> dict[str, float]:
    """Runs the program that `line` names, uncompiled, and returns its ingredients."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise RelapseError(
            f"--for cannot split {line!r}: {error}. Quote it as for a shell."
        ) from None
    # The line may be written as for a shell, or as for `check`.
    words = words[1:] if words[:1] in (["python"], ["python3"]) else words
    is_module = words[:1] == ["-m"]
    name, *arguments = (words[1:] if is_module else words) or [""]
    if not name:
        raise RelapseError("--for takes a program and its arguments, as in 'train.py --steps 2'.")
    arguments = arguments[1:] if arguments[:1] == ["--"] else arguments
    (target,) = judging.prepared(
        [(targets.module if is_module else targets.resolve)(name, arguments)]
    )
    programs = target.compiled_on(None)
    program = next((p for p in programs if not p.why_skipped(runner.machine)), programs[0])
    progress(f"running {target.name} once, uncompiled")
    return inventory(program, runner, judging.options)
