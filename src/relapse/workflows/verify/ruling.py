"""Rules on a change, from what each test did before it and after it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from relapse.model.costs.changes import CostChange, Trend
from relapse.model.machine import Machine
from relapse.model.outcome import Outcome, State

_OF_OTHER_BINARIES = re.compile(
    r"'torch\._C\b[\w.]*' (object )?has no attribute"
    r"|(cannot import name '\w+' from|No module named) '(torch\._C|torchgen)\b"
    r"|'_OpNamespace' '\w+' object has no attribute|has no overload name"
    r"|incompatible (function|constructor) arguments"
)


def wants_other_binaries(message: str) -> bool:
    """Says whether Python asks the compiled part of torch for something that this build lacks."""
    return _OF_OTHER_BINARIES.search(message) is not None


@dataclass(frozen=True)
class Probe:
    """Names one test that runs on both sides."""

    subject: str  # the case or the script
    variant: str  # "cpu-compiled"; empty for a script
    role: Literal["target", "control", "suite", "neighbour"]
    device: str = ""
    form: str = ""  # where the case has several
    change: str = ""  # that makes a neighbour of the target

    def __str__(self) -> str:
        form = f"::{self.form}" if self.form else ""
        name = f"{self.subject}{form}[{self.variant}]" if self.variant else self.subject
        return f"{name} with {self.change}" if self.change else name


class Effect(str, Enum):
    FIXED = "fixed"
    PASSES = "passes"  # on both sides
    STILL_FAILS = "still fails"
    DIFFERS = "fails differently"
    BROKE = "broke"
    UNKNOWN = "cannot tell"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Row:
    probe: Probe
    before: Outcome
    after: Outcome
    same_bug: bool = False  # on both sides
    script: str = ""  # of a neighbour that fails afterwards

    @property
    def effect(self) -> Effect:
        before, after = self.before.state, self.after.state
        if before is after is State.SKIPPED:
            return Effect.SKIPPED
        if after in (State.VOID, State.SKIPPED):
            return Effect.UNKNOWN
        if before is State.PASSES:
            return Effect.PASSES if after is State.PASSES else Effect.BROKE
        # Another failure hides the target's bug, so nobody knows whether that was there.
        failed = before is State.BUG or (before is State.FAILS and self.probe.role != "target")
        if not failed or after is State.UNPROVEN:
            return Effect.UNKNOWN
        if after is State.PASSES:
            return Effect.FIXED
        return Effect.STILL_FAILS if self.same_bug else Effect.DIFFERS

    @property
    def confidence(self) -> float | None:
        """Returns the confidence that a failure which comes and goes is gone."""
        if self.effect is not Effect.FIXED or not self.before.rate or self.after.tries == 1:
            return None
        return self.before.rate.confidence(self.after.tries)

    @property
    def obstacle(self) -> str:
        """Says why its effect is unknown."""
        if self.before.state in (State.PASSES, State.BUG) or self.after.state is State.VOID:
            return f"after the change, {self.after.reason}"
        return f"before the change, {self.before.reason}"


@dataclass(frozen=True)
class CostRow:
    probe: Probe
    change: CostChange


class Ruling(Enum):
    """Says whether a change is verified. The values are exit codes."""

    VERIFIED = 0
    NOT_VERIFIED = 1
    CANNOT_TELL = 125


@dataclass(frozen=True)
class Objection:
    ruling: Ruling
    subject: str
    claim: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.subject} {self.claim}" + (f": {self.detail}" if self.detail else "")


@dataclass(frozen=True, kw_only=True)
class Verification:
    rows: tuple[Row, ...]
    before: Machine
    after: Machine | None  # None if torch does not import there
    device: str | None = None  # that was asked for
    defect: Objection | None = None  # of the changed torch as a whole
    varied: bool = False  # the targets' neighbours were asked for
    is_of_costs: bool = False  # the change is to bring a cost down, and need fix no failure
    costs: tuple[CostRow, ...] = ()

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(r.probe.subject for r in self.rows if r.probe.role == "target"))

    @property
    def objections(self) -> list[Objection]:
        """Lists the objections, with what is known to be wrong before what is unknown."""
        found = [self.defect] if self.defect else []
        if self.after:
            # A saving needs right values afterwards, whatever Dynamo left to eager before.
            rows = (
                r for r in self.rows if not (self.is_of_costs and r.after.state is State.PASSES)
            )
            found += filter(None, (_objection(row, self.device) for row in rows))
            found += self._lack_of_evidence()
            found += _objections_to_costs(self.costs)
        return sorted(found, key=lambda objection: objection.ruling.value)

    @property
    def ruling(self) -> Ruling:
        return next((objection.ruling for objection in self.objections), Ruling.VERIFIED)

    def _lack_of_evidence(self) -> Iterator[Objection]:
        unjudged = (Effect.SKIPPED, Effect.UNKNOWN)
        for target in self.targets:
            rows = [r for r in self.rows if (r.probe.subject, r.probe.role) == (target, "target")]
            ran = [row.before.state for row in rows if row.effect is not Effect.SKIPPED]
            if ran and all(state is State.PASSES for state in ran) and not self.is_of_costs:
                yield Objection(Ruling.NOT_VERIFIED, target, "did not fail before")
            elif not ran and not self.device:
                lack = rows[0].before.reason
                yield Objection(Ruling.CANNOT_TELL, target, "has no form that runs here", lack)
            near = [
                r for r in self.rows if (r.probe.subject, r.probe.role) == (target, "neighbour")
            ]
            if self.varied and State.BUG in ran and all(r.effect in unjudged for r in near):
                yield Objection(Ruling.CANNOT_TELL, target, "has no neighbour that was compared")
        if not self.targets and all(row.effect in unjudged for row in self.rows):
            yield Objection(Ruling.CANNOT_TELL, "the suite", "has no case that could be judged")


def _objections_to_costs(rows: Sequence[CostRow]) -> Iterator[Objection]:
    """Objects unless each target has a cost that came down, and none that may have grown."""
    for subject in dict.fromkeys(row.probe.subject for row in rows):
        own = [row for row in rows if row.probe.subject == subject]
        has_saved = any(row.change.trend is Trend.SHRANK for row in own)
        for row in own:
            name, change = str(row.probe), row.change
            if change.trend is Trend.GREW:
                yield Objection(Ruling.NOT_VERIFIED, name, "costs more", str(change))
            elif change.trend is Trend.UNKNOWN and (change.may_have_grown or not has_saved):
                yield Objection(Ruling.CANNOT_TELL, name, "may cost more or less", str(change))
            elif change.trend is Trend.SHRANK and change.after.gave_up > change.before.gave_up:
                claim = "costs less, but Dynamo now gives up on more of it"
                yield Objection(Ruling.CANNOT_TELL, name, claim, str(change))
        if all(row.change.trend is Trend.HELD for row in own):
            held = "; ".join(str(row.change) for row in own)
            yield Objection(Ruling.NOT_VERIFIED, subject, "costs no less", held)


def _objection(row: Row, device: str | None) -> Objection | None:
    name, role, effect = str(row.probe), row.probe.role, row.effect
    if effect is Effect.BROKE:
        return Objection(Ruling.NOT_VERIFIED, name, "passed before and broke", row.after.summary)
    if role == "neighbour":  # one that failed in another way all along is no concern of this fix
        sides = (row.before.state, row.after.state)
        if State.BUG in sides and effect in (Effect.STILL_FAILS, Effect.DIFFERS):
            claim = f"{effect.value}, so the fix is incomplete"
            return Objection(Ruling.NOT_VERIFIED, name, claim, row.after.summary)
        matters = effect is Effect.UNKNOWN and row.before.state in (State.PASSES, State.BUG)
    elif role == "suite":
        matters = effect is Effect.UNKNOWN and row.before.state is State.PASSES
    elif effect is Effect.SKIPPED:
        asked_for = device and role == "target"
        skipped = Objection(Ruling.CANNOT_TELL, name, "cannot run here", row.before.reason)
        return skipped if asked_for else None
    elif effect in (Effect.STILL_FAILS, Effect.DIFFERS):
        if role == "target":
            return Objection(Ruling.NOT_VERIFIED, name, effect.value, row.after.summary)
        claim = "fails on both sides, so the case is invalid here"
        return Objection(Ruling.CANNOT_TELL, name, claim, row.after.summary)
    else:
        excused = role == "control" and row.after.state is State.PASSES
        matters = effect is Effect.UNKNOWN and not excused
    return Objection(Ruling.CANNOT_TELL, name, "was not judged", row.obstacle) if matters else None
