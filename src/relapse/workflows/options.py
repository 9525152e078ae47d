"""The settings that every way of judging a program shares."""

from dataclasses import dataclass
from pathlib import Path

from relapse.execution.runner import DEFAULT_LIMIT
from relapse.execution.tasks import Tuning


@dataclass(frozen=True, kw_only=True)
class Options:
    attempts: int | None = None  # None: what a flaky case's rate calls for, else one
    limit: float | None = DEFAULT_LIMIT  # seconds for each process
    keep: Path | None = None
    device: str | None = None  # of a case; None: each that this machine has
    match: str | None = None  # only a failure with this pattern counts
    rtol: float | None = None
    atol: float | None = None
    strides: bool = False
    tuning: Tuning = Tuning()
