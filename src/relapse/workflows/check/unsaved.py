"""This module says why --save-repro wrote nothing."""

from pathlib import Path

from relapse.model.outcome import Answer, Outcome


def stamp(file: Path | None) -> int | None:
    """Returns a number that changes when the file is written."""
    return file.stat().st_mtime_ns if file and file.exists() else None


def why_not_saved(file: Path, outcome: Outcome) -> str:
    lead, failure = f"{file} was not written", outcome.failure
    advice = "`relapse minimize` cuts down the script itself"
    if outcome.answer is not Answer.PRESENT or not failure:
        return f"{lead}, since no bug was found"
    if failure.kind != "mismatch":
        return f"{lead}, since only a graph that gives wrong values can be saved; {advice}"
    if failure.graph or failure.operator:
        return f"{lead}, since the faulty graph could not be saved; {advice}"
    return f"{lead}, since no graph went wrong by itself, as with a bug in tracing; {advice}"
