"""This module finds the cases nearest to a program, by shared ingredients."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from relapse.model.case import Case
from relapse.model.machine import Machine
from relapse.model.parsing import parse
from relapse.model.versions import Status
from relapse.workflows.ranking.ingredients import CHAIN, EMPTY_WORDS, is_telling
from relapse.workflows.ranking.triggers import ESSENTIAL, trigger_of

CAVEAT = (
    "This is a ranking, not a proof: a case near the top may not touch your program, and one that "
    "is low or missing may. `relapse check` tests the program itself."
)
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
    essential: tuple[str, ...] = ()  # all of the case's
    same_signature: bool = False

    @property
    def is_worth_listing(self) -> bool:
        """Says whether the two share more than any network would."""
        return any(map(is_telling, self.shared))

    @property
    def why(self) -> str:
        lacks = f"; lacks {', '.join(self.missing[:_SHOWN])}" if self.missing else ""
        shares = ", ".join(self.shared[:_SHOWN]) or "nothing"
        return f"score {self.score:.2f}; shares {shares}{lacks}"


def may_be_in(case: Case, machine: Machine, device: str | None = None) -> bool:
    """Says whether the build may have a case's bug, on this device or else on any that it has."""
    devices = {device} if device else {"cpu", "cuda"} if machine.gpu else {"cpu"}
    devices &= {variant.device for variant in case.variants() if variant.role == "compiled"}
    return any(case.declared.status(machine, one) is not Status.GOOD for one in devices)


def triggers(cases: Sequence[Case]) -> list[dict[str, float]]:
    trees = {case.repro: parse(case.repro.read_bytes()) for case in cases}
    return [trigger_of(case, trees[case.repro]) for case in cases]


def ranked(cases: Sequence[Case], ours: Mapping[str, float]) -> list[Resemblance]:
    """Returns every case, the nearest first."""
    return scored(cases, {case.id: ours for case in cases})


def scored(cases: Sequence[Case], against: Mapping[str, Mapping[str, float]]) -> list[Resemblance]:
    """Scores each case that `against` has, by its id, against those ingredients.

    An ingredient counts for more, the fewer of all the cases have it.
    """
    theirs = triggers(cases)
    pairs = {(c.name, name) for c, trigger in zip(cases, theirs, strict=True) for name in trigger}
    uses, reports = Counter(name for _, name in pairs), len({case.name for case in cases})

    def rarity(name: str) -> float:
        return math.log((reports + 1) / uses[name]) * (1 if is_telling(name) else _EVERYDAY)

    def resemblance(case: Case, trigger: dict[str, float]) -> Resemblance:
        ours = against[case.id]
        weights = {name: weight * rarity(name) for name, weight in trigger.items()}
        order = sorted(weights, key=lambda name: (-weights[name], name))
        shared = [name for name in order if name in ours and name not in EMPTY_WORDS]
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
            essential=tuple(essential),
        )

    found = (resemblance(c, t) for c, t in zip(cases, theirs, strict=True) if c.id in against)
    return sorted(found, key=lambda near: -near.score)
