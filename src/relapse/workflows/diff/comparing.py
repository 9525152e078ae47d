"""This module compares the stored results of two builds."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from relapse.model.costs.changes import CostChange, Trend
from relapse.model.costs.counts import CountChange
from relapse.model.costs.limits import Limit
from relapse.model.errors import RelapseError
from relapse.model.machine import Machine
from relapse.model.program import SCRIPT_VARIANT, Subject
from relapse.model.results import Result, Results, Run
from relapse.model.verdict import Verdict
from relapse.model.versions import Version
from relapse.storage import merging
from relapse.storage import results as store
from relapse.storage.transitions import (
    Shift,
    Transition,
    changed_counts,
    cost_change,
    fails,
    transitions,
)
from relapse.workflows.matrix.pooling import as_one, contradicted
from relapse.workflows.ranking.similar import Resemblance


@dataclass(frozen=True)
class Side:
    """This is one build's results, from however many machines and shards."""

    machine: Machine
    results: Mapping[str, Result]
    subjects: Mapping[str, Subject]
    gaps: tuple[str, ...]
    ran_on: str  # every machine, where `machine` is the latest
    disputed: tuple[str, ...]  # the tests on which its runs disagree
    every_test: frozenset[str] = frozenset()  # the compiled tests of any build in its file

    @classmethod
    def of(cls, stored: Results, runs: Sequence[Run]) -> "Side":
        whole = as_one(runs)
        return cls(
            machine=sorted(runs, key=lambda run: run.date)[-1].machine,
            results={result.id: result for result in whole.results},
            subjects=stored.subjects,
            gaps=tuple(merging.gaps([Results(stored.subjects, tuple(runs))])),
            ran_on=str(whole.machine),
            disputed=tuple(contradicted(runs)),
        )

    @property
    def remarks(self) -> list[str]:
        """Returns what a reader must know before trusting its results."""
        disagree = f"The runs on torch {self.machine.torch} disagree, and the latest counts, on: "
        remarks = [*self.gaps, *([disagree + ", ".join(self.disputed)] if self.disputed else [])]
        if self.machine.is_emulated:
            remarks.append(f"The GPU on torch {self.machine.torch} was emulated.")
        if old := sum(result.is_unconfirmed for result in self.results.values()):
            remarks.append(
                f"An older judge gave {old} of the passes on torch {self.machine.torch}, and may "
                "have missed a bug. `relapse matrix` measures them again."
            )
        return remarks


@dataclass(frozen=True)
class Diff:
    before: Side
    after: Side
    changes: tuple[Transition, ...]
    nearness: Mapping[str, Resemblance] | None = None  # how near each case is to the user's program
    limits: tuple[Limit, ...] = ()  # the values of --cost

    @cached_property
    def costs(self) -> list[tuple[Transition, CostChange]]:
        """Returns each cost that was asked about, of each test that has it on either side."""
        # A program that could not be compared with eager may still have been measured.
        tests = sorted(self.before.results.keys() & self.after.results.keys())
        known = {change.latest.id: change for change in self.changes}
        pairs = (
            known.get(test)
            or Transition(Shift.UNTESTED, self.before.results[test], self.after.results[test])
            for test in tests
        )
        found = ((p, cost_change(limit, p.before, p.after)) for p in pairs for limit in self.limits)
        return [(pair, change) for pair, change in found if change]

    @property
    def dearer(self) -> list[tuple[Transition, CostChange]]:
        return [(test, change) for test, change in self.costs if change.trend is Trend.GREW]

    def of(self, shift: Shift) -> list[Transition]:
        """Returns the changes of one kind, the nearest to the user's program first.

        What could not be ranked comes before them, so that it is not buried.
        """
        scores = {case: near.score for case, near in (self.nearness or {}).items()}
        own = (change for change in self.changes if change.shift is shift)
        return sorted(own, key=lambda change: -scores.get(change.latest.subject, 1))

    @property
    def recounted(self) -> list[tuple[Transition, list[CountChange]]]:
        """Returns the tests whose counts changed, each with those counts."""
        found = ((change, changed_counts(change.before, change.after)) for change in self.changes)
        return [(change, counts) for change, counts in found if counts]

    @property
    def unmeasured(self) -> list[str]:
        """Returns the tests that the files know of, and that neither side has an answer to."""
        answered = {change.latest.id for change in self.changes}
        return sorted((self.before.every_test | self.after.every_test) - answered)

    @property
    def doubt(self) -> str:
        """Says why finding no loss would not show that there is none."""
        if self.after.gaps:
            return self.after.gaps[0]
        for test, change in self.costs:
            if change.may_have_grown:
                return f"For {test.latest.id}, {change}."
        for cost in {one.cost for one in self.limits} - {change.cost for _, change in self.costs}:
            return (
                f"No test has its {cost.value} on both sides. Measure both builds with one "
                f"`relapse matrix --cost {cost.value} -o FILE`."
            )
        untested = (change.after for change in self.of(Shift.UNTESTED) if not fails(change.before))
        if void := next((r for r in untested if r and r.verdict is Verdict.INVALID), None):
            return f"{void.id} passed, and is invalid now: {void.reason}"
        if old := self.of(Shift.UNCONFIRMED):
            return f"Only an older judge passed {old[0].latest.id}. Measure it again."
        if all(None in (fails(change.before), fails(change.after)) for change in self.changes):
            return "The two sides have no test in common. Run the same cases on both."
        return ""

    def bisect_command(self, change: Transition) -> str:
        """Returns the command that finds the build that lost this test.

        It is empty where no range holds both builds.
        """
        return bisect_command(change.latest, self._span) if change.shift is Shift.LOST else ""

    def cost_bisect_command(self, test: Transition, change: CostChange) -> str:
        """Returns the command that finds the build at which this cost grew."""
        if not (self._span and change.trend is Trend.GREW):
            return ""
        limit = replace(change.limit, amount=None)  # to `bisect`, an amount is a line to cross
        return bisect_command(replace(test.latest, failure=None), [*self._span, f"--cost={limit}"])

    @property
    def _span(self) -> list[str]:
        span = span_between(self.before.machine, self.after.machine)
        return [*span, "--emulate-gpu"] if span and self.after.machine.is_emulated else span


def bisect_command(lost: Result, span: Sequence[str]) -> str:
    """Returns the command that bisects a test over `span`, or "" if it cannot be bisected."""
    if lost.role != "compiled" or not span:
        return ""
    words = ["relapse", "bisect"]
    if lost.variant == SCRIPT_VARIANT:
        words += [*(lost.subject.split() if lost.subject[:3] == "-m " else [lost.subject]), *span]
    else:
        words += [lost.subject.rpartition("/")[2], *span, f"--device={lost.device}"]
    if lost.verdict is Verdict.CHANGED and lost.failure:  # its signature would not count
        words.append(f"--match={re.escape(lost.failure.name)}")
    return shlex.join(words)


def compare(before: str, after: str) -> Diff:
    """Returns what changes from one side to the other.

    Each side is a results file, or FILE:VERSION where the file holds several builds.
    """
    old, new = _side(before), _side(after)
    return Diff(old, new, tuple(transitions(old.results, new.results)))


def _side(text: str) -> Side:
    name, _, wanted = text.rpartition(":")
    if Path(text).exists() or not store.exists(Path(name)):
        name, wanted = text, ""
    stored = store.read(Path(name))
    builds = list(dict.fromkeys(run.machine.torch for run in stored.runs))
    if not builds:
        raise RelapseError(f"{name} holds no results. Run the tests again to replace it.")
    version, asks_emulated, _ = wanted.partition("+emulated")
    runs = [run for run in stored.runs if not version or _is_on(run, version)]
    runs = [run for run in runs if run.machine.is_emulated] if asks_emulated else _of_one_kind(runs)
    if len({run.machine.version for run in runs}) != 1:
        problem = f"has no build {wanted}" if wanted else "holds several builds"
        raise RelapseError(
            f"{name} {problem}. It has {', '.join(builds)}: name one, as in {name}:{builds[-1]}."
        )
    tests = (r.id for run in stored.runs for r in run.results if r.role == "compiled")
    return replace(Side.of(stored, runs), every_test=frozenset(tests))


def _of_one_kind(runs: list[Run]) -> list[Run]:
    """Leaves out the emulated runs if there are others, since the two never make one side."""
    return [run for run in runs if not run.machine.is_emulated] or runs


def _is_on(run: Run, version: str) -> bool:
    if "+" in version:
        return run.machine.torch == version
    return run.machine.version == Version.parse(version)


def span_between(before: Machine, after: Machine) -> list[str]:
    """Returns the flags that give `bisect` the range."""
    old, new = sorted((before.version, after.version), key=lambda version: version.order)
    if old == new:
        return []
    if old.date and new.date:
        days = (datetime.strptime(date, "%Y%m%d").date() for date in (old.date, new.date))
        flavour = after.torch.partition("+")[2]
        return ["--nightlies={}..{}".format(*days), *([f"--flavour={flavour}"] if flavour else [])]
    return [] if old.development or new.development else [f"--releases={old}..{new}"]
