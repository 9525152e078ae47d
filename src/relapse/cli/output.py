"""Progress goes to stderr and the result to stdout."""

import json
import sys
from dataclasses import asdict
from typing import Any

from relapse.model.outcome import Outcome
from relapse.storage.conversion import to_json
from relapse.storage.results import SCHEMA


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def error(message: str) -> None:
    progress(f"relapse: {message}")


def print_json(**document: Any) -> None:
    print(json.dumps({"schema": SCHEMA, **document}, indent=2, default=to_json))


def outcome_to_json(outcome: Outcome) -> dict[str, Any]:
    return {
        "answer": outcome.answer.value,
        "reason": outcome.reason,
        "failure": outcome.failure,
        "tries": outcome.tries,
        "notes": outcome.notes,
        "compared": asdict(outcome.compared),
    }
