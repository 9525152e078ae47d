"""This module words what a program cost, for a terminal and as JSON."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from relapse.model.costs.changes import CostChange
from relapse.model.costs.counts import Counts, Setback
from relapse.model.outcome import Outcome
from relapse.model.text import counted

_FIRST_FEW = 3  # of each kind of setback
_MOST_PARTS = 10


def cost_lines(outcome: Outcome) -> Iterator[str]:
    """Yields the line of counts that every answer has, its setbacks, and what --cost measured."""
    tally = outcome.tally
    judged = f"{' and '.join(names)} judged" if (names := _judged(outcome)) else "not judged"
    yield f"costs ({judged}): {tally.counts or f'not counted, since {tally.why_not}'}"
    yield from (f"  {setback}" for setback in _first_few(outcome))
    for one in (one for one in outcome.measured if one.samples):
        yield f"{one.cost.value}: {one}, in {counted(len(one.samples), 'run')}"
        parts = sorted(one.parts.items(), key=lambda part: -part[1])
        yield from (f"  {owner}: {one.cost.spell(amount)}" for owner, amount in parts[:_MOST_PARTS])
        if rest := parts[_MOST_PARTS:]:
            yield f"  and {len(rest)} more, which --json lists"


def _judged(outcome: Outcome) -> list[str]:
    pairs = zip(outcome.limits, outcome.measured, strict=False)
    return [
        limit.cost.value
        for limit, one in pairs
        if limit.amount is not None and one.samples and one.is_over(limit.amount) is not None
    ]


def costs_to_json(outcome: Outcome) -> dict[str, Any]:
    tally = outcome.tally
    unknown = dict.fromkeys(field.name for field in fields(Counts))
    return {
        "judged": bool(_judged(outcome)),
        "measured": list(map(asdict, outcome.measured)),
        **(asdict(tally.counts) if tally.counts else unknown),
        "why_not_counted": tally.why_not or None,
        "first_few": [
            {"kind": setback.kind, **setback.frame._asdict(), "reason": setback.reason}
            for setback in _first_few(outcome)
        ],
    }


def change_to_json(change: CostChange) -> dict[str, Any]:
    return {
        "cost": change.cost.value,
        "trend": change.trend.value,
        "reason": str(change),
        "before": asdict(change.before),
        "after": asdict(change.after),
        "eager_grew_as_much": change.eager_grew_as_much,
    }


def _first_few(outcome: Outcome) -> Iterator[Setback]:
    """Yields the first setbacks of each kind, and each once however many ranks met it."""
    shown = Counter[str]()
    for setback in {str(one): one for _, one in outcome.tally.setbacks}.values():
        shown[setback.kind] += 1
        if shown[setback.kind] <= _FIRST_FEW:
            yield setback
