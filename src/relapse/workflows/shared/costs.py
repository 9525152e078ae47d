"""This module words what a program cost, for a terminal and as JSON."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from relapse.model.costs.counts import Counts, Setback
from relapse.model.outcome import Outcome

_FIRST_FEW = 3  # of each kind of setback


def cost_lines(outcome: Outcome) -> Iterator[str]:
    """Yields the line of counts that every answer has, and the first few setbacks."""
    tally = outcome.tally
    yield f"costs (not judged): {tally.counts or f'not counted, since {tally.why_not}'}"
    yield from (f"  {setback}" for setback in _first_few(outcome))


def costs_to_json(outcome: Outcome) -> dict[str, Any]:
    tally = outcome.tally
    unknown = dict.fromkeys(field.name for field in fields(Counts))
    return {
        "judged": False,
        **(asdict(tally.counts) if tally.counts else unknown),
        "why_not_counted": tally.why_not or None,
        "first_few": [
            {"kind": setback.kind, **setback.frame._asdict(), "reason": setback.reason}
            for setback in _first_few(outcome)
        ],
    }


def _first_few(outcome: Outcome) -> Iterator[Setback]:
    """Yields the first setbacks of each kind, and each once however many ranks met it."""
    shown = Counter[str]()
    for setback in {str(one): one for _, one in outcome.tally.setbacks}.values():
        shown[setback.kind] += 1
        if shown[setback.kind] <= _FIRST_FEW:
            yield setback
