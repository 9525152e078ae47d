"""This module holds a cost that was measured in several runs, and says where it truly lies."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist, fmean, median, stdev
from typing import NamedTuple

from relapse.model.costs.limits import Cost
from relapse.model.costs.samples import CostSample

LEAST_ROUNDS = 5  # fewer runs say too little about their own noise
MOST_ROUNDS = 30
# How sure one side of an interval must be. It is high, since the interval is looked at again after
# each round, and an alarm names a culprit.
SURE = 0.999
_TIME_RESOLUTION = 0.02
_HOST_RESOLUTION = 2 * 2**20


class Estimate(NamedTuple):
    """This is the middle of some numbers, with what it takes to give an interval round it."""

    value: float
    error: float  # the standard error; infinite if the numbers are too few
    freedom: int = LEAST_ROUNDS

    @classmethod
    def of(cls, numbers: Sequence[float], *, may_be_exact: bool = False) -> "Estimate":
        """Takes the mean without up to a fifth at each end, so no hiccup of the machine moves it.

        Its error is Yuen's. Numbers that `may_be_exact`, and are all equal, have none.
        """
        ordered, count = sorted(numbers), len(numbers)
        if count < LEAST_ROUNDS:
            is_exact = may_be_exact and ordered[0] == ordered[-1]
            return cls(median(ordered), 0.0 if is_exact else math.inf)
        dropped = count // 4 - 1
        kept = ordered[dropped : count - dropped]
        drawn_in = [min(max(number, kept[0]), kept[-1]) for number in ordered]
        scale = math.sqrt((count - 1) / (len(kept) * (len(kept) - 1)))
        return cls(fmean(kept), stdev(drawn_in) * scale, len(kept) - 1)

    def low(self, confidence: float = SURE) -> float:
        return self.value - self.error * _student(confidence, self.freedom)

    def high(self, confidence: float = SURE) -> float:
        return self.value + self.error * _student(confidence, self.freedom)


def _student(confidence: float, freedom: int) -> float:
    """Approximates a quantile of Student's t, to within 2% from four degrees of freedom on."""
    normal = NormalDist().inv_cdf(confidence)
    return math.sqrt(freedom * math.expm1(normal**2 * (freedom - 1.5) / (freedom - 1) ** 2))


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """This is one cost of one program on one build, or else why it could not be measured."""

    cost: Cost
    value: float | None = None  # in seconds, in bytes or as a count
    spread: float | None = None  # the standard deviation of the samples
    samples: tuple[float, ...] = ()  # one for each round
    parts: Mapping[str, float] = field(default_factory=dict)  # by compiled function
    on_device: bool = False
    leak: float = 0.0  # bytes for each call
    gave_up: int = 0  # the functions that Dynamo left to eager
    eager: tuple[float, ...] = ()  # the samples without the compiler, where it had grown
    turns: str = ""  # equal for the measurements whose runs took turns with each other
    why_not: str = ""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, cost: Cost, samples: Sequence[CostSample], turns: str = "") -> "Measurement":
        for spoilt in (sample for sample in samples if sample.why_not):
            return cls(cost=cost, why_not=spoilt.why_not)
        totals = tuple(float(f"{sample.total:.9g}") for sample in samples)
        owners = dict.fromkeys(owner for sample in samples for owner in sample.parts)
        return cls(
            cost=cost,
            value=Estimate.of(totals).value,
            spread=stdev(totals) if totals[1:] else 0.0,
            samples=totals,
            parts={o: Estimate.of([s.parts.get(o, 0.0) for s in samples]).value for o in owners},
            on_device=samples[0].on_device,
            leak=median(sample.leak for sample in samples),
            turns=turns,
            notes=tuple(dict.fromkeys(note for sample in samples for note in sample.notes)),
        )

    @cached_property
    def estimate(self) -> Estimate:
        return Estimate.of(self.samples, may_be_exact=self.cost.is_count)

    @property
    def has_interval(self) -> bool:
        return math.isfinite(self.estimate.error)

    @property
    def resolution(self) -> float:
        """Returns by how much equal builds may differ in every run, through where things lie."""
        if self.cost is Cost.MEMORY and not self.on_device:
            return _HOST_RESOLUTION
        return _TIME_RESOLUTION * self.estimate.value if self.cost.is_time else 0.0

    def is_over(self, amount: float) -> bool | None:
        """Says whether the cost is over `amount`, or returns None if noise leaves that open."""
        if self.estimate.low() > amount:
            return True
        return False if self.estimate.high() <= amount else None

    def __str__(self) -> str:
        if not self.samples:
            return f"not measured, since {self.why_not}"
        said = self.cost.spell(self.estimate.value)
        if self.spread:
            said += f" ± {self.cost.spell(self.spread)}"
        if self.cost is Cost.MEMORY:
            said += " on the device" if self.on_device else " on the host"
        return f"{said}, leaking {self.cost.spell(self.leak)} a call" if self.leak else said
