"""This module finds the builds at which a cost stepped, in a row of them, oldest first.

The search may guess where to look, but it names a build only if the cost has moved beyond its noise
between that build and the one before, measured in turns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from relapse.model import search
from relapse.model.costs.changes import CostChange, Trend
from relapse.model.costs.limits import Limit
from relapse.model.costs.measurements import Measurement
from relapse.model.outcome import Answer

Enough = Callable[[Sequence[Measurement]], bool]
# Measures these builds in turns, until that is enough, a build fails, or the rounds are spent.
Turns = Callable[[Sequence[int], Enough], Sequence[Measurement]]


class Stretch(NamedTuple):
    """This is a pair of builds, and what the cost did between them."""

    before: int
    after: int
    change: CostChange


@dataclass
class Steps:
    """This is what a search has found. No build inside one of its steps could be measured."""

    figures: dict[int, Measurement] = field(default_factory=dict)  # the latest of each build
    found: list[Stretch] = field(default_factory=list)
    gradual: list[Stretch] = field(default_factory=list)  # it moved, and in no single step
    unsure: list[Stretch] = field(default_factory=list)

    def is_usable(self, build: int) -> bool:
        return build not in self.figures or bool(self.figures[build].samples)


def find_steps(builds: int, limit: Limit, turns: Turns, *, exhaustive: bool = False) -> Steps:
    """Finds where the cost crosses the limit's amount or, if it has none, where it steps."""
    steps = Steps()

    def measure(chosen: Sequence[int], enough: Enough) -> Sequence[Measurement]:
        measured = turns(chosen, enough)
        steps.figures.update(zip(chosen, measured, strict=True))
        return measured

    if limit.amount is not None:
        _crossings(steps, builds, limit, measure, exhaustive)
    elif exhaustive:
        _every_pair(steps, builds, limit, measure)
    else:
        _halving(steps, builds, limit, measure)
    steps.found.sort(key=lambda stretch: stretch.before)
    return steps


def _between(chosen: Sequence[int], limit: Limit, measure: Turns) -> list[Stretch]:
    """Measures two or three builds, and returns the stretch from each to the next."""

    def changes(measured: Sequence[Measurement]) -> list[CostChange]:
        return [CostChange(limit, *pair) for pair in pairwise(measured)]

    def enough(measured: Sequence[Measurement]) -> bool:
        # Once one half has the step, the other need not be proved free of any.
        found = changes(measured)
        is_found = any(change.has_moved and change.is_settled for change in found)
        return all(c.is_settled or (is_found and not c.looks_moved) for c in found)

    found = changes(measure(chosen, enough))
    return [Stretch(*ends, change) for ends, change in zip(pairwise(chosen), found, strict=True)]


def _conclude(steps: Steps, stretch: Stretch, measure: Turns) -> None:
    """Files a stretch. A search makes many comparisons, so a noisy step must show a second time."""
    first = stretch.change
    if first.has_moved and not first.cost.is_count:
        (stretch,) = _between((stretch.before, stretch.after), first.limit, measure)
    if (trend := stretch.change.trend) is not Trend.HELD:
        is_step = first.has_moved and trend is first.trend
        (steps.found if is_step else steps.unsure).append(stretch)


def _halving(steps: Steps, builds: int, limit: Limit, measure: Turns) -> None:
    pending: list[Stretch] = []
    while not pending:
        usable = list(filter(steps.is_usable, range(builds)))
        is_hopeless = not any(map(steps.is_usable, steps.figures))
        if len(usable) < 2 or (is_hopeless and len(steps.figures) >= search.PATIENCE):
            return
        ends = usable[0], usable[-1]
        pending = [one for one in _between(ends, limit, measure) if all(map(steps.is_usable, ends))]
    while pending:
        first, last, change = whole = pending.pop()
        inside = list(filter(steps.is_usable, range(first + 1, last)))
        if not (inside and change.looks_moved):
            _conclude(steps, whole, measure)
            continue
        middle = inside[len(inside) // 2]
        halves = _between((first, middle, last), limit, measure)
        if not steps.is_usable(middle):
            pending.append(whole)
        elif moved := [half for half in halves if half.change.looks_moved]:
            pending += moved
        elif change.has_moved and all(half.change.trend is Trend.HELD for half in halves):
            steps.gradual.append(whole)
        else:
            steps.unsure += [half for half in halves if half.change.trend is Trend.UNKNOWN]


def _every_pair(steps: Steps, builds: int, limit: Limit, measure: Turns) -> None:
    earlier = 0
    for build in range(1, builds):
        (stretch,) = _between((earlier, build), limit, measure)
        if steps.is_usable(earlier) and steps.is_usable(build):
            _conclude(steps, stretch, measure)
        earlier = build if steps.is_usable(build) or not steps.is_usable(earlier) else earlier


def _crossings(steps: Steps, builds: int, limit: Limit, measure: Turns, exhaustive: bool) -> None:
    amount, answers = limit.amount or 0.0, list[Answer | None](None for _ in range(builds))
    meanings = {True: Answer.PRESENT, False: Answer.ABSENT, None: Answer.UNTESTABLE}
    while (build := search.next_build(answers, exhaustive=exhaustive)) is not None:
        (figure,) = measure([build], lambda measured: measured[0].is_over(amount) is not None)
        answers[build] = meanings[figure.is_over(amount) if figure.samples else None]
    for edge in search.edges(answers):
        # A slow spell of the machine's could put one build alone over the limit.
        (stretch,) = _between((edge.before, edge.after), Limit(limit.cost, amount=0.0), measure)
        expected = Trend.GREW if edge.kind == "broke" else Trend.SHRANK
        (steps.found if stretch.change.trend is expected else steps.unsure).append(stretch)
