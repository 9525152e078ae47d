"""How many tries it takes to trust that an intermittent bug is absent."""

import math
from dataclasses import dataclass

from relapse.model.errors import RelapseError

CONFIDENCE = 0.999
MIN_TRIES = 20


def lowest_rate(hits: int, tries: int) -> float:
    """The one-sided 95% lower bound of a hit rate (Clopper and Pearson's exact interval)."""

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


def tries_needed(hits: int, tries: int) -> int:
    """Clean tries that rule out, with `CONFIDENCE`, a bug seen `hits` times in `tries`."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-lowest_rate(hits, tries)))


def confidence(hits: int, tries: int, clean: int) -> float:
    """The confidence that `clean` tries give against a bug seen `hits` times in `tries`."""
    return 1 - (1 - lowest_rate(hits, tries)) ** clean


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
        return max(MIN_TRIES, tries_needed(self.hits, self.tries))
