"""This module says how many tries it takes to trust that an intermittent bug is absent."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from relapse.model.errors import RelapseError

CONFIDENCE = 0.999
MIN_TRIES = 20  # for a case that is declared flaky
MOST_PROCESSES = 200  # for a measured rate; one hit in twenty would call for thousands


def lowest_rate(hits: int, tries: int) -> float:
    """Returns the one-sided 95% lower bound of a hit rate, by Clopper and Pearson's method."""

    def chance_of_so_many(rate: float) -> float:
        return sum(
            math.exp(
                math.lgamma(tries + 1)
                - math.lgamma(k + 1)
                - math.lgamma(tries - k + 1)
                + k * math.log(rate)
                + (tries - k) * math.log1p(-rate)
            )
            for k in range(hits, tries + 1)
        )

    low, high = 0.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if chance_of_so_many(middle) < 0.05 else (low, middle)
    return low


def tries_needed(rate: float, confidence: float = CONFIDENCE) -> int:
    """Returns how many clean tries rule out, with this confidence, a bug with this rate."""
    return math.ceil(math.log(1 - confidence) / math.log1p(-rate))


class Rate(NamedTuple):
    """A bug showed `hits` times in `tries`."""

    hits: int
    tries: int

    @property
    def attempts(self) -> int:
        """Returns the clean tries to ask for. At the cap, `confidence` says what they give."""
        return min(tries_needed(lowest_rate(*self)), MOST_PROCESSES)

    def confidence(self, clean: int) -> float:
        """Returns how sure so many `clean` tries make it that the bug is absent."""
        return 1 - (1 - lowest_rate(*self)) ** clean


@dataclass(frozen=True, kw_only=True)
class Flaky:
    """The bug showed `hits` times in `tries`, `on` this hardware.

    Tries share one process unless `fresh` gives each its own. Measure the rate the same way.
    """

    hits: int
    tries: int
    on: str
    fresh: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.hits <= self.tries:
            raise RelapseError(
                f"{self.hits} hits in {self.tries} tries is no measured rate. "
                "Run the repro until it has failed at least once."
            )

    @property
    def attempts(self) -> int:
        return max(MIN_TRIES, tries_needed(lowest_rate(self.hits, self.tries)))
