"""This module finds the cases nearest to a program or its failure, by shared ingredients."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relapse.judge.bug import matches_loosely
from relapse.model.case import Case
from relapse.model.entries import Entry
from relapse.model.failure import Failure
from relapse.model.parsing import parse
from relapse.model.signatures import Raises, Signature
from relapse.workflows import suite
from relapse.workflows.ranking.ingredients import CHAIN, EVERYDAY, named
from relapse.workflows.ranking.triggers import ESSENTIAL, ingredients_of, trigger_of

CAVEAT = (
    "This is a ranking, not a proof: a case near the top may not touch your program, and one that "
    "is low or missing may. `relapse check` tests the program itself."
)
_MOST = 3
_LEAST_SCORE = 0.3
_EVERYDAY = 0.3  # an everyday ingredient counts for this share of its weight
_PER_MISSING = 0.8  # each missing essential scales the score, since a bug needs all its trigger
_SHOWN = 5  # this many ingredients are named


@dataclass(frozen=True)
class Resemblance:
    """This says how much of one case's trigger a program has."""

    case: Case
    score: float  # from 0 to 1: how much of its trigger the program has
    shared: tuple[str, ...]  # the most telling first
    missing: tuple[str, ...]  # the essential ingredients, which are known to matter, that it lacks
    has_an_essential: bool  # the program has one, or the case has none
    same_signature: bool = False

    @property
    def why(self) -> str:
        lacks = f"; lacks {', '.join(self.missing[:_SHOWN])}" if self.missing else ""
        shares = ", ".join(self.shared[:_SHOWN]) or "nothing"
        return f"score {self.score:.2f}; shares {shares}{lacks}"


def triggers(cases: Sequence[Case]) -> list[dict[str, float]]:
    trees = {case.repro: parse(case.repro.read_bytes()) for case in cases}
    return [trigger_of(case, trees[case.repro]) for case in cases]


def ranked(cases: Sequence[Case], ours: Mapping[str, float]) -> list[Resemblance]:
    """Returns every case, the nearest first.

    An ingredient counts for more, the fewer cases have it.
    """
    theirs = triggers(cases)
    pairs = {(c.name, name) for c, trigger in zip(cases, theirs, strict=True) for name in trigger}
    uses, reports = Counter(name for _, name in pairs), len({case.name for case in cases})

    def rarity(name: str) -> float:
        everyday = EVERYDAY.issuperset(name.split(CHAIN))
        return math.log((reports + 1) / uses[name]) * (_EVERYDAY if everyday else 1)

    def resemblance(case: Case, trigger: dict[str, float]) -> Resemblance:
        weights = {name: weight * rarity(name) for name, weight in trigger.items()}
        order = sorted(weights, key=lambda name: (-weights[name], name))
        shared = [name for name in order if name in ours]
        essential = [name for name in order if trigger[name] >= ESSENTIAL and CHAIN not in name]
        # One rare ingredient is added, since a case with little in it would fit anything.
        whole = sum(weights.values()) + ESSENTIAL * math.log(reports + 1)
        missing = tuple(name for name in essential if name not in ours)
        share = sum(weights[name] * ours[name] for name in shared) / whole
        return Resemblance(
            case,
            share * _PER_MISSING ** len(missing),
            tuple(shared),
            missing,
            has_an_essential=not essential or any(name in ours for name in essential),
        )

    return sorted(map(resemblance, cases, theirs), key=lambda near: -near.score)


def similar_cases(
    entry: Entry, failure: Failure, layer: str | None = None
) -> tuple[Resemblance, ...]:
    """Returns the nearest installed cases, in any layer unless one is given.

    A case that does not load must not cost the answer.
    """
    return nearest(suite.installed(lenient=True), Path(entry.path), failure, layer)


def nearest(
    cases: Sequence[Case], source: Path, failure: Failure, layer: str | None
) -> tuple[Resemblance, ...]:
    """Returns the cases that a failure is most like.

    A message can name a bug. A wrong value or a signal cannot, so the programs must be alike.
    """
    # A whole model shares something with every case, so the operators at the fault speak for it.
    operator = failure.operator
    at_fault = named(operator.name) if operator and operator.isolated and layer is None else ""
    ours = {named(name) for name in (operator.name, *operator.nearby)} if operator else set()
    if source.suffix == ".py" and not (layer is None and (at_fault or failure.graph)):
        ours |= ingredients_of(parse(source.read_bytes()))

    found: dict[str, Resemblance] = {}
    for near in ranked(cases, dict.fromkeys(ours, 1)):
        case = near.case
        signatures = [s for s in case.declared.signatures if _is_of_kind(s, failure)]
        # By name, since a clone and an install each have a copy of the target's own case.
        if case.repro.parts[-3:] == source.parts[-3:] or not signatures:
            continue
        if at_fault and at_fault not in near.shared:
            continue
        if failure.graph and case.declared.layer == "dynamo":  # the graph itself was right
            continue
        same = any(isinstance(s, Raises) and s.matches(failure) for s in signatures)
        alike = near.score >= _LEAST_SCORE and near.has_an_essential
        if same or (alike and layer in (None, case.declared.layer)):
            found.setdefault(
                case.name, replace(near, shared=near.shared[:_SHOWN], same_signature=same)
            )
    return tuple(sorted(found.values(), key=lambda near: not near.same_signature)[:_MOST])


def _is_of_kind(signature: Signature, failure: Failure) -> bool:
    return matches_loosely(
        Raises(signature.type) if isinstance(signature, Raises) else signature, failure
    )
