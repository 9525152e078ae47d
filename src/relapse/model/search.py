"""This module finds where a bug came or went in a row of builds, some of which cannot be tested.

The state is one answer for each build, oldest first, with None for those not yet tried. Nothing
else is remembered, so a search can be resumed, and an answer can be taken back.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from relapse.model.outcome import Answer

Answers = Sequence[Answer | None]

# When this many builds are all untestable, the fault is likelier the target's than theirs.
PATIENCE = 4


@dataclass(frozen=True)
class Edge:
    """This is a pair of builds that differ. Nothing is known of any between them."""

    before: int
    after: int
    kind: Literal["broke", "fixed"]


def edges(answers: Answers) -> list[Edge]:
    return [
        Edge(before, after, "broke" if answers[after] is Answer.PRESENT else "fixed")
        for before, after in itertools.pairwise(tested(answers))
        if answers[before] is not answers[after]
    ]


def tested(answers: Answers) -> list[int]:
    return [at for at, answer in enumerate(answers) if answer in (Answer.ABSENT, Answer.PRESENT)]


def next_build(answers: Answers, *, exhaustive: bool = False) -> int | None:
    """Returns the build to try next, or None when no other would tell more."""
    usable = [at for at, answer in enumerate(answers) if answer is not Answer.UNTESTABLE]
    hopeless = not tested(answers) and len(answers) - len(usable) >= PATIENCE
    if not usable or (hopeless and not exhaustive):
        return None
    # The ends come first, the newer before the older. An untestable one yields to its neighbour.
    if ends := [at for at in (usable[-1], usable[0]) if answers[at] is None]:
        return min(ends, key=lambda at: min(at, len(answers) - 1 - at))
    if exhaustive:
        return answers.index(None) if None in answers else None
    # Untestable builds come in runs, so keep as far from the known ones as can be.
    longest = max(_stretches(answers), key=len, default=None)
    return longest[len(longest) // 2] if longest else None


def steps_left(answers: Answers, *, exhaustive: bool = False) -> int:
    """Returns the most builds that remain to be tried, unless some prove untestable."""
    untried = answers.count(None)
    if next_build(answers, exhaustive=exhaustive) is None:
        return 0
    if exhaustive:
        return untried
    if edges(answers):
        halvings = sum(math.ceil(math.log2(len(run) + 1)) for run in _stretches(answers))
        return min(untried, halvings)
    ends = 2 - min(len(tested(answers)), 1)
    return min(untried, ends + math.ceil(math.log2(max(untried - ends, 0) + 1)))


def _stretches(answers: Answers) -> list[list[int]]:
    """Returns the runs of untried builds inside an edge."""
    inside = (at for edge in edges(answers) for at in range(edge.before, edge.after))
    runs = itertools.groupby(inside, key=lambda at: answers[at] is None)
    return [list(run) for untried, run in runs if untried]
