"""This module holds what the user has said about how to judge."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from relapse.model.costs.limits import Limit
from relapse.model.errors import OutOfTime
from relapse.model.failure import Failure
from relapse.model.program import Program
from relapse.model.settings import Comparison
from relapse.process.runner import DEFAULT_LIMIT


@dataclass(frozen=True, kw_only=True)
class Options:
    attempts: int | None = None  # None: what a flaky case's rate calls for, else one
    limit: float | None = DEFAULT_LIMIT  # seconds for each process
    keep: Path | None = None
    device: str | None = None  # of a case; None: each that this machine has
    emulate_all: bool = False  # even the cases that emulation is not known to show
    match: str | None = None  # only a failure with this pattern counts
    comparison: Comparison = Comparison()
    calls: int | None = None  # compiled calls, after which a run is ended
    costs: tuple[Limit, ...] = ()  # with any, these are judged and the values are not
    locate: bool = False  # name the operator, even where that takes a run of its own
    save_repro: Path | None = None
    saves_from: int = 0  # nothing is saved of a program whose graphs all have fewer operators
    ends_at: float = math.inf  # on the monotonic clock; a run that outlasts it raises OutOfTime
    say: Callable[[str], None] = field(default=lambda _: None, compare=False, repr=False)

    @property
    def quiet(self) -> "Options":
        """Returns the same options, with no word of progress."""
        return replace(self, say=lambda _: None)

    def time_left(self, limit: float | None) -> float | None:
        """Returns `limit`, or what is left of the budget if that is less."""
        left = self.ends_at - time.monotonic()
        if left <= 0:
            raise OutOfTime
        return limit if math.isinf(left) else min(left, limit or left)

    def counts(self, program: Program, failure: Failure, output: str = "") -> bool:
        """Says whether this failure is the bug that is asked about."""
        if program.role != "compiled":
            return False
        if not self.match:
            return program.signatures is None or any(s.matches(failure) for s in program.signatures)
        return has_pattern(self.match, failure, output)


def has_pattern(pattern: str, failure: Failure, output: str = "") -> bool:
    """Says whether --match finds its pattern in a failure, whose run printed `output`."""
    named = f"{failure.name}: {failure.message}"
    text = [*failure.wrappers, named, str(failure), failure.traceback]
    # A signal or an exit status says little, so there the end of the output counts too.
    text += [output[-4000:]] if failure.kind in ("signal", "exit") else []
    return any(re.search(pattern, part) for part in text)
