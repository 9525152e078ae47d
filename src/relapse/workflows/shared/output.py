"""This module prints progress to stderr, and the result to stdout."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

from relapse.model.outcome import Outcome
from relapse.model.text import plain
from relapse.storage.abridging import to_json
from relapse.storage.files import descriptor
from relapse.storage.results import SCHEMA


def progress(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def show(*lines: str) -> None:
    """Prints a result that may hold a program's own words."""
    print(plain("\n".join(lines)))


@contextmanager
def keeping_stdout_for(output: Path | None) -> Iterator[None]:
    """Sends the result to stderr where -o has taken stdout, so that a pipe gets one document."""
    with redirect_stdout(sys.stderr if output and descriptor(output) == 1 else sys.stdout):
        yield


def error(message: str) -> None:
    progress(f"relapse: {message}")


def print_json(**document: Any) -> None:
    print(json.dumps({"schema": SCHEMA, **document}, indent=2, default=to_json))


def outcome_to_json(outcome: Outcome) -> dict[str, Any]:
    return {
        "answer": outcome.word,
        "reason": outcome.reason,
        "failure": outcome.failure,
        "tries": outcome.tries,
        "notes": outcome.notes,
        "compared": asdict(outcome.compared),
    }
