"""This module works out what the page needs to compare any two releases on one kind of device."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from relapse.model.costs.changes import Trend
from relapse.model.costs.limits import Cost, Limit
from relapse.model.results import Result, Results, Run
from relapse.model.verdict import Verdict
from relapse.model.versions import Version
from relapse.storage.transitions import changed_counts, cost_change, fails, shift_between
from relapse.workflows.diff.comparing import Side, bisect_command, span_between
from relapse.workflows.listing.device_kinds import DeviceKind

_OLD_PASS = "An older judge passed it, and it has not been measured since."


class Numbering(dict[Hashable, int]):
    """This gives each distinct value a number.

    Most values recur on many builds or in many cases, and are stored once.
    """

    def __missing__(self, value: Hashable) -> int:
        return self.setdefault(value, len(self))


def outcome_of(test: Result) -> tuple[object, ...]:
    message = test.failure.message if test.failure else ""
    silent = bool(test.failure and test.failure.kind == "mismatch")
    more = "" if message in test.reason else message
    if test.is_old_pass:  # the page draws a case as not measured where its test was skipped
        verdict = Verdict.SKIPPED if test.is_unconfirmed else test.verdict
        return test.variant, verdict.value, _OLD_PASS, "", False, fails(test)
    return test.variant, test.verdict.value, test.reason, more, silent, fails(test)


def sides_on(kind: DeviceKind, stored: Results, versions: Sequence[Version]) -> list[Side | None]:
    """Returns each version's results on one kind of device, as `relapse diff` would take them.

    A version that was not run there has None.
    """

    def runs_of(version: Version) -> Iterator[Run]:
        for run in (run for run in stored.runs if run.machine.version == version):
            own = tuple(r for r in run.results if DeviceKind.of(run.machine, r.device) is kind)
            if any(result.verdict is not Verdict.SKIPPED for result in own):
                yield replace(run, results=own)

    def side(runs: list[Run]) -> Side | None:
        plain = [run for run in runs if not run.machine.is_emulated]
        return Side.of(stored, plain or runs) if runs else None

    return [side(list(runs_of(version))) for version in versions]


def described(sides: Sequence[Side | None], kind: DeviceKind) -> list[dict[str, Any] | None]:
    """Returns what each side ran on, and the flags that bisect from it to each of the others."""

    def span(before: Side, after: Side | None) -> str:
        flags = span_between(before.machine, after.machine) if after else []
        return " ".join(
            [*flags, "--emulate-gpu"] if flags and kind is DeviceKind.EMULATED else flags
        )

    return [
        {
            "machine": side.ran_on,
            # The page says in its own words that a GPU was emulated.
            "remarks": replace(side, machine=replace(side.machine, gpu=None)).remarks,
            "spans": [span(side, to) for to in sides],
            "emulated": side.machine.is_emulated,
        }
        if side
        else None
        for side in sides
    ]


def across(
    test: Result, sides: Sequence[Side | None], outcomes: Numbering, tables: Numbering
) -> list[Any]:
    """Returns how one test ended on each release, and what changes between any two endings.

    The page only looks these up, so it cannot disagree with `relapse diff`.
    """
    endings, places = Numbering(), []
    examples: dict[int, Result | None] = {}
    for side in sides:
        result = side.results.get(test.id) if side else None
        places.append(endings[result and (outcome_of(result), result.failure, _costs(result))])
        examples.setdefault(places[-1], result)
    own = list(examples.values())
    table = tuple(tuple(shift_between(old, new) for new in own) for old in own)
    can_be_lost = any(fails(result) is False for result in own)
    return [
        test.variant,
        test.role,
        places,
        [result and outcomes[outcome_of(result)] for result in own],
        tables[table],
        [bisect_command(r, ["%SPAN%"]) if r and can_be_lost and fails(r) else "" for r in own],
        tables[tuple(tuple(_cost_changes(old, new) for new in own) for old in own)],
    ]


def _costs(test: Result) -> Hashable:
    return (test.counts, repr(test.costs), test.digest) if test.counts or test.costs else None


def _cost_changes(before: Result | None, after: Result | None) -> tuple[Hashable, ...] | None:
    """Returns the words and the trend of each cost that has changed, or may have.

    It returns None if the two have no cost in common.
    """
    if not (before and after):
        return None
    is_counted = bool(before.counts and after.counts)
    measured = [
        cost_change(Limit(cost), before, after)
        for cost in Cost
        if before.measurement_of(cost) and after.measurement_of(cost)
        if not (is_counted and cost in (Cost.GRAPH_BREAKS, Cost.RECOMPILES))
    ]
    if not (is_counted or measured):
        return None
    counts = changed_counts(before, after)
    return (
        *((str(one), Trend.GREW if one.after > one.before else Trend.SHRANK) for one in counts),
        *((str(one), one.trend) for one in measured if one and one.trend is not Trend.HELD),
    )
