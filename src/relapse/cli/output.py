"""Progress goes to stderr and the result to stdout."""

import json
import sys
from typing import Any

from relapse.model.finding import Finding
from relapse.workflows.store import SCHEMA, failure_to_json


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def error(message: str) -> None:
    progress(f"relapse: {message}")


def print_json(**document: Any) -> None:
    print(json.dumps({"schema": SCHEMA, **document}, indent=2))


def finding_to_json(finding: Finding) -> dict[str, Any]:
    return {
        "answer": finding.answer.value,
        "reason": finding.reason,
        "failure": finding.failure and failure_to_json(finding.failure),
        "tries": finding.tries,
        "notes": list(finding.notes),
    }
