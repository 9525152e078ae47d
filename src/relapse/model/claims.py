"""This module has statements about what the compiler did.

A case uses them as claims or as preconditions.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from relapse.model.costs.limits import Cost
from relapse.model.costs.measurements import Estimate, Measurement
from relapse.model.errors import RelapseError

EAGER = "eager"


@dataclass(frozen=True)
class Evidence:
    """This is what a compiled run left behind."""

    code: str  # every module that Inductor generated and ran
    cuda_graphs: int
    returned: Mapping[str, object]


@dataclass(frozen=True)
class CodeHas:
    """This claims that Inductor's generated code has `pattern`. `says` puts that in words."""

    says: str
    pattern: str

    def holds(self, evidence: Evidence) -> bool:
        return re.search(self.pattern, evidence.code) is not None


@dataclass(frozen=True)
class CodeLacks:
    """This claims that Inductor generated code, and that the code does not have `pattern`."""

    says: str
    pattern: str

    def holds(self, evidence: Evidence) -> bool:
        return bool(evidence.code) and re.search(self.pattern, evidence.code) is None


@dataclass(frozen=True)
class Returns:
    """This claims that the compiled run returns `value` as `item`, which eager need not match."""

    says: str
    item: str
    value: object

    def holds(self, evidence: Evidence) -> bool:
        return self.item in evidence.returned and evidence.returned[self.item] == self.value


@dataclass(frozen=True)
class CudaGraphRecorded:
    says: str = "a CUDA graph was recorded"

    def holds(self, evidence: Evidence) -> bool:
        return evidence.cuda_graphs > 0


Claim = CodeHas | CodeLacks | Returns | CudaGraphRecorded


@dataclass(frozen=True)
class CostsAtMost:
    """This claims that a cost is at most so many `times` that `of` eager, or of a control.

    No one run can say, so it is tested in runs of its own.
    """

    says: str
    cost: str
    times: float
    of: str = EAGER

    def __post_init__(self) -> None:
        if not self.measures.eager_has_it and self.of == EAGER:
            raise RelapseError(
                f"Eager has no {self.cost}. Name a control to compare with, as `of`."
            )
        if not (isinstance(self.times, int | float) and self.times > 0):
            raise RelapseError(f"`times` is a ratio, such as 1.5, and not {self.times!r}.")

    @property
    def measures(self) -> Cost:
        return Cost.named(self.cost)

    def holds_for(self, base: Measurement, own: Measurement) -> bool | None:
        """Says whether it holds, or returns None while noise leaves that open."""
        rounds = zip(base.samples, own.samples, strict=True)
        margins = [ours - self.times * theirs for theirs, ours in rounds]
        excess = Estimate.of(margins, may_be_exact=self.measures.is_count)
        if excess.low() > own.resolution:
            return False
        return True if excess.high() <= own.resolution else None
