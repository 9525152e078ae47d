"""This module says whether a cost has changed by more than its noise, and by more than its limit.

It is pure. Samples are compared round by round, so what slows the machine for a while slows both
sides of a difference, and whatever is left only widens the interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from statistics import median

from relapse.model.costs.limits import Cost, Limit
from relapse.model.costs.measurements import Estimate, Measurement

_FAIRLY_SURE = 0.95  # that a change which is surely there is over the limit too
_QUITE_SURE = 0.99  # that there is none
_COUNTS_REPEATED = 3  # a count that differs is made so often, in case chance decides it
_AS_MUCH = 0.75


class Trend(str, Enum):
    GREW = "grew"
    SHRANK = "shrank"
    HELD = "held"
    UNKNOWN = "cannot tell"


@dataclass(frozen=True)
class CostChange:
    """This sets two measurements of one cost against each other."""

    limit: Limit
    before: Measurement
    after: Measurement

    @property
    def cost(self) -> Cost:
        return self.limit.cost

    @cached_property
    def obstacle(self) -> str:
        """Says why the two cannot be compared, however often they were measured."""
        before, after = self.before, self.after
        for side, name in ((before, "before"), (after, "after")):
            if not side.samples:
                return f"{name}, {side.why_not}"
        if self.cost.is_time and not (before.turns and before.turns == after.turns):
            return (
                "the two were not timed in turns. Measure both builds with one "
                f"`relapse matrix --cost {self.cost.value}`"
            )
        if before.on_device != after.on_device:
            return "only one of the two used a GPU"
        if self.cost is Cost.RUN_TIME and (lone := before.parts.keys() ^ after.parts.keys()):
            return f"{min(lone)} reaches a steady state on only one side. Try --cost recompiles"
        return ""

    @cached_property
    def growth(self) -> Estimate:
        is_exact = self.cost.is_count and not (self.before.spread or self.after.spread)
        return _growth(self.before.samples, self.after.samples, is_exact)

    @cached_property
    def least(self) -> float:
        """Returns the least change that counts, which is the same in both directions."""
        base = min(self.before.estimate.value, self.after.estimate.value)
        resolution = min(self.before.resolution, self.after.resolution)
        return max(self.limit.least_change(base), resolution)

    @cached_property
    def trend(self) -> Trend:
        if self.obstacle:
            return Trend.UNKNOWN
        growth, least = self.growth, self.least
        if growth.low() > 0 and growth.low(_FAIRLY_SURE) > least:
            return Trend.GREW
        if growth.high() < 0 and growth.high(_FAIRLY_SURE) < -least:
            return Trend.SHRANK
        has_held = not self.may_have_grown and growth.low(_QUITE_SURE) >= -least
        return Trend.HELD if has_held else Trend.UNKNOWN

    @property
    def has_moved(self) -> bool:
        return self.trend in (Trend.GREW, Trend.SHRANK)

    @property
    def may_have_grown(self) -> bool:
        return bool(self.obstacle) or self.growth.high(_QUITE_SURE) > self.least

    @property
    def looks_moved(self) -> bool:
        """Says whether it would count if there were no noise. That is a hint, and never proof."""
        return not self.obstacle and abs(self.growth.value) > self.least

    @property
    def is_settled(self) -> bool:
        """Says whether more rounds would add nothing."""
        if self.has_moved and self.cost.is_count:
            return min(len(self.before.samples), len(self.after.samples)) >= _COUNTS_REPEATED
        return bool(self.obstacle) or self.trend is not Trend.UNKNOWN

    @property
    def eager_grew_as_much(self) -> bool:
        """Says whether eager grew by as much, or by as large a share, so the compiler is clear."""
        before, after = self.before, self.after
        if self.trend is not Trend.GREW or not (before.eager and after.eager):
            return False
        eager, base = _growth(before.eager, after.eager), before.estimate.value
        expected = self.growth.value * min(1, median(before.eager) / base if base else 1)
        return eager.low(_QUITE_SURE) > 0 and eager.value >= _AS_MUCH * expected

    @property
    def by_function(self) -> list[str]:
        """Words the parts that changed most."""
        old, new, spell = self.before.parts, self.after.parts, self.cost.spell
        pairs = {owner: (old.get(owner, 0.0), new.get(owner, 0.0)) for owner in {**old, **new}}
        ranked = sorted(pairs.items(), key=lambda item: -abs(item[1][1] - item[1][0]))
        return [f"{owner}: {spell(a)} to {spell(b)}" for owner, (a, b) in ranked[:5] if a != b]

    def __str__(self) -> str:
        if self.obstacle:
            return f"{self.cost.value}: cannot tell, since {self.obstacle}"
        base = self.before.estimate.value
        share = f" ({self.growth.value / base:+.0%})" if base and self.growth.value else ""
        figures = f"from {self.before} to {self.after}{share}"
        if self.trend is Trend.UNKNOWN:
            return (
                f"{self.cost.value}: cannot tell. It went {figures}, and the noise leaves open "
                f"whether that is over {self.cost.spell(self.least)}. Use a quieter machine, or "
                "allow more rounds with --attempts"
            )
        said = f"{self.cost.value} {self.trend.value}: {figures}"
        if self.eager_grew_as_much:
            old, new = (self.cost.spell(median(side.eager)) for side in (self.before, self.after))
            said += f". Eager grew as much, from {old} to {new}, so the compiler is not at fault"
        return said


def _growth(before: Sequence[float], after: Sequence[float], is_exact: bool = False) -> Estimate:
    differences = [new - old for old, new in zip(before, after, strict=False)]
    return Estimate.of(differences, may_be_exact=is_exact)
