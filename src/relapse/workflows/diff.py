"""Compare the stored results of two builds."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from relapse.model import merging
from relapse.model.errors import RelapseError
from relapse.model.machine import Machine
from relapse.model.pooling import as_one, contradicted
from relapse.model.program import SCRIPT_VARIANT, Subject
from relapse.model.results import Result, Results, Run
from relapse.model.transitions import Shift, Transition, fails, transitions
from relapse.model.verdict import Verdict
from relapse.model.versions import Version
from relapse.storage import results as store


@dataclass(frozen=True)
class Side:
    """One build's results, from however many machines and shards."""

    machine: Machine
    results: Mapping[str, Result]
    subjects: Mapping[str, Subject]
    gaps: tuple[str, ...]
    ran_on: str  # every machine, where `machine` is the latest
    disputed: tuple[str, ...]  # the tests on which its runs disagree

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
        """What a reader must know before trusting its results."""
        disagree = f"The runs on torch {self.machine.torch} disagree, and the latest counts, on: "
        return [*self.gaps, *([disagree + ", ".join(self.disputed)] if self.disputed else [])]


@dataclass(frozen=True)
class Diff:
    before: Side
    after: Side
    changes: tuple[Transition, ...]

    def of(self, shift: Shift) -> list[Transition]:
        return [change for change in self.changes if change.shift is shift]

    @property
    def doubt(self) -> str:
        """Why finding no loss would not show that there is none."""
        if self.after.gaps:
            return self.after.gaps[0]
        untested = (change.after for change in self.of(Shift.UNTESTED) if not fails(change.before))
        if void := next((r for r in untested if r and r.verdict is Verdict.INVALID), None):
            return f"{void.id} passed, and is invalid now: {void.reason}"
        if all(None in (fails(change.before), fails(change.after)) for change in self.changes):
            return "The two sides have no test in common. Run the same cases on both."
        return ""

    def bisect_command(self, change: Transition) -> str:
        """What finds the build that lost this test. Empty where no range holds both builds."""
        result, span = change.latest, _span(self.before.machine, self.after.machine)
        if change.shift is not Shift.LOST or result.role != "compiled" or not span:
            return ""
        words = ["relapse", "bisect"]
        if result.variant == SCRIPT_VARIANT:
            words += [
                *(result.subject.split() if result.subject[:3] == "-m " else [result.subject]),
                *span,
            ]
        else:
            words += [result.subject.rpartition("/")[2], *span, f"--device={result.device}"]
        if result.verdict is Verdict.CHANGED and result.failure:  # its signature would not count
            words.append(f"--match={re.escape(result.failure.name)}")
        return shlex.join(words)


def compare(before: str, after: str) -> Diff:
    """Each side is a results file, or FILE:VERSION where the file holds several builds."""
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
    runs = [run for run in stored.runs if not wanted or _is_on(run, wanted)]
    if len({run.machine.version for run in runs}) != 1:
        problem = f"has no build {wanted}" if wanted else "holds several builds"
        raise RelapseError(
            f"{name} {problem}. It has {', '.join(builds)}: name one, as in {name}:{builds[-1]}."
        )
    return Side.of(stored, runs)


def _is_on(run: Run, version: str) -> bool:
    if "+" in version:
        return run.machine.torch == version
    return run.machine.version == Version.parse(version)


def _span(before: Machine, after: Machine) -> list[str]:
    old, new = sorted((before.version, after.version), key=lambda version: version.order)
    if old == new:
        return []
    if old.date and new.date:
        days = (datetime.strptime(date, "%Y%m%d").date() for date in (old.date, new.date))
        flavour = after.torch.partition("+")[2]
        return ["--nightlies={}..{}".format(*days), *([f"--variant={flavour}"] if flavour else [])]
    return [] if old.development or new.development else [f"--releases={old}..{new}"]
