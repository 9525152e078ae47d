"""This module says what is gained and lost between two builds, whatever the cases declare."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from relapse.model.costs.changes import CostChange
from relapse.model.costs.counts import CountChange, Counts
from relapse.model.costs.limits import Cost, Limit
from relapse.model.costs.measurements import Measurement
from relapse.model.costs.samples import CostSample
from relapse.model.results import Result
from relapse.model.verdict import Verdict


class Shift(str, Enum):
    LOST = "lost"  # passed, and now fails
    GAINED = "gained"  # failed, and now passes
    UNCONFIRMED = "unconfirmed"  # passes, but only under an older judge
    CHANGED = "changed"  # fails in another way than it did
    UNTESTED = "untested"  # had an answer, and has none now
    NEW = "new"  # fails, and had no answer before
    FAILING = "failing"  # as it did
    PASSING = "passing"


@dataclass(frozen=True)
class Transition:
    shift: Shift
    before: Result | None
    after: Result | None

    @property
    def latest(self) -> Result:
        result = self.after or self.before
        assert result
        return result

    @property
    def matters(self) -> bool:
        """Says whether it is worth listing.

        Whether a control ran is of no interest once its case is listed as untested.
        """
        return self.latest.role == "compiled" or self.latest.verdict.red

    @property
    def edited(self) -> bool:
        """Says whether the two runs had different versions of the test."""
        return bool(self.before and self.after and self.before.digest != self.after.digest)


def changed_counts(before: Result | None, after: Result | None) -> list[CountChange]:
    """Lists the counts of graphs, graph breaks and the like that differ between two builds.

    It lists none unless both ran the same program equally far, as a crash on one side prevents.
    """
    if not (before and after and before.counts and after.counts and _are_alike(before, after)):
        return []
    return before.counts.changes_to(after.counts)


def _are_alike(before: Result, after: Result) -> bool:
    cuts = [
        side.failure if side.failure and side.failure.kind not in ("mismatch", "claim") else None
        for side in (before, after)
    ]
    is_as_far = cuts[0].is_same_bug(cuts[1]) if cuts[0] else cuts[1] is None
    return is_as_far and before.digest == after.digest


def cost_change(limit: Limit, before: Result | None, after: Result | None) -> CostChange | None:
    """Sets one stored cost against another. It returns None if neither side has it."""
    if not (before and after):
        return None
    cost = limit.cost
    old, new = before.measurement_of(cost), after.measurement_of(cost)
    if not (old and new) and _are_alike(before, after):
        old, new = old or _counted(cost, before), new or _counted(cost, after)
    if not (old or new):
        return None
    lacking = Measurement(cost=cost, why_not=f"`relapse matrix --cost {cost.value}` was not run")
    if before.digest != after.digest:
        new = Measurement(cost=cost, why_not="the program was another. Measure both again")
    return CostChange(limit, old or lacking, new or lacking)


def _counted(cost: Cost, result: Result) -> Measurement | None:
    """Gives a cost from the counts that every compiled run has."""
    if result.counts is None or cost not in (Cost.GRAPH_BREAKS, Cost.RECOMPILES):
        return None
    if result.counts == Counts() and not result.verdict.passed:  # an export may rightly have none
        return Measurement(cost=cost, why_not="it compiled nothing")
    count = result.counts.recompiles if cost is Cost.RECOMPILES else result.counts.graph_breaks
    return Measurement.of(cost, [CostSample(count)])


def fails(result: Result | None) -> bool | None:
    """Says whether a test failed.

    It returns None for a skip or for trouble with the machine, which say nothing about torch.
    """
    if result is None or result.verdict is Verdict.SKIPPED:
        return None
    if result.verdict is Verdict.INVALID:  # of these, a failure of eager or a control is torch's
        return True if result.failure and not result.failure.blames_machine else None
    return not result.verdict.passed


def transitions(before: Mapping[str, Result], after: Mapping[str, Result]) -> list[Transition]:
    """Returns how each test changed. One that has an answer on neither side is left out."""
    pairs = ((before.get(test), after.get(test)) for test in sorted({*before, *after}))
    return [Transition(shift, old, new) for old, new in pairs if (shift := shift_between(old, new))]


def shift_between(before: Result | None, after: Result | None) -> Shift | None:
    failed, failing = fails(before), fails(after)
    if failing is None:
        return None if failed is None else Shift.UNTESTED
    if after and after.is_unconfirmed:
        return Shift.UNCONFIRMED
    if not failing:
        return Shift.GAINED if failed else Shift.PASSING
    if not failed:
        return Shift.NEW if failed is None else Shift.LOST
    old, new = (side.failure if side else None for side in (before, after))
    return Shift.FAILING if old is new or (old and old.is_same_bug(new)) else Shift.CHANGED
