"""Drive the search: say which failure is the bug, and how many tries an "absent" needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from relapse.builds import commits
from relapse.builds.source import Source, say
from relapse.model import search
from relapse.model.finding import Answer, Finding
from relapse.model.machine import Machine
from relapse.model.retries import CONFIDENCE
from relapse.workflows.bisect.trials import Bench, Trial
from relapse.workflows.rates import Rate, is_same_bug
from relapse.workflows.scripts import Script

# With no failure seen there is no rate to go by. This many rule out one of 1 run in 5.
DOUBTING_TRIES = math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - 1 / 5))


@dataclass(frozen=True)
class Tried:
    source: Source
    finding: Finding
    machine: Machine | None
    main: str | None = None  # its commit on main, looked up only at the edge of a change


@dataclass(frozen=True)
class Edge:
    kind: str
    before: Tried
    after: Tried
    hidden: tuple[Tried, ...]  # untestable builds between the two


@dataclass(frozen=True)
class Outcome:
    builds: int  # in the range
    tried: tuple[Tried, ...]
    edges: tuple[Edge, ...]
    bug: Tried | None  # the build whose failure was taken for the bug
    rate: Rate | None  # measured there
    exhaustive: bool

    @property
    def tested(self) -> list[Tried]:
        return [tried for tried in self.tried if tried.finding.answer is not Answer.UNTESTABLE]

    @property
    def is_answered(self) -> bool:
        """With every build tried, "it never changed" is an answer too."""
        return bool(self.edges) or (self.exhaustive and len(self.tested) > 1)


def bisect(sources: Sequence[Source], bench: Bench, *, exhaustive: bool = False) -> Outcome:
    hunt = _Hunt(sources, bench)
    while (at := search.next_build(answers := hunt.answers(), exhaustive=exhaustive)) is not None:
        hunt.try_build(at, search.steps_left(answers, exhaustive=exhaustive))
        if search.next_build(hunt.answers(), exhaustive=exhaustive) is None:
            hunt.doubt_the_ends()

    tried = {
        at: Tried(sources[at], hunt.judged(trial), trial.machine)
        for at, trial in sorted(hunt.trials.items())
    }
    changes = search.changes(answers)
    for at in {end for change in changes for end in (change.before, change.after)}:
        if machine := tried[at].machine:
            tried[at] = replace(tried[at], main=commits.on_main(machine))
    edges = tuple(
        Edge(
            change.kind,
            tried[change.before],
            tried[change.after],
            tuple(tried[at] for at in range(change.before + 1, change.after)),
        )
        for change in changes
    )
    bug = None if hunt.bad_end is None else tried[hunt.bad_end]
    return Outcome(len(sources), tuple(tried.values()), edges, bug, hunt.rate, exhaustive)


class _Hunt:
    def __init__(self, sources: Sequence[Source], bench: Bench) -> None:
        self.trials: dict[int, Trial] = {}
        self.bad_end: int | None = None  # the first build seen to fail
        self._sources = sources
        self._bench = bench
        self._target, self._options = bench.question.target, bench.question.options
        # A case declares its own rate, and --attempts overrules any.
        self._measures = isinstance(self._target, Script) and self._options.attempts is None
        self._doubted: set[int] = set()

    @property
    def rate(self) -> Rate | None:
        return None if self.bad_end is None else self.trials[self.bad_end].rate

    def answers(self) -> list[Answer | None]:
        """An "absent" that rests on too few tries is no answer yet."""
        answers: list[Answer | None] = [None] * len(self._sources)
        for at, trial in self.trials.items():
            if self._suffices(at, trial):
                answers[at] = self.judged(trial).answer
        return answers

    def judged(self, trial: Trial) -> Finding:
        finding = trial.finding
        if self.bad_end is None or finding.answer is not Answer.PRESENT:
            return finding
        bug = self.trials[self.bad_end].finding.failure
        if is_same_bug(self._target, self._options, finding, bug):
            return finding
        reason = f"it fails in another way: {finding.failure}"
        return replace(finding, answer=Answer.UNTESTABLE, reason=reason)

    def try_build(self, at: int, steps: int) -> None:
        source, tries = self._sources[at], self._tries_for(at)
        wants_rate = self._measures and self.bad_end is None
        trial = self.trials.get(at) or self._bench.recall(source)
        if trial and self._suffices(at, trial) and not (wants_rate and _lacks_rate(trial)):
            say(f"{source.version}: answered earlier")
        else:
            many = f", up to {tries} tries" if tries and tries > 1 else ""
            say(f"{source.version}: testing{many} (steps left: about {steps})")
            trial = self._bench.run(source, trial, tries, wants_rate)
        self.trials[at] = trial
        finding = self.judged(trial)
        say(f"  {verdict_of(finding)}: {finding.reason}")

        if self.bad_end is None and finding.answer is Answer.PRESENT:
            self.bad_end = at
            if rate := self.rate:
                say(f"  {rate.hits} of {rate.tries} runs fail: absent takes {rate.attempts} tries")

    def doubt_the_ends(self) -> None:
        """Where each end has passed once, a flaky failure may be hiding at either."""
        tested = search.tested(self.answers())
        if self._measures and self.bad_end is None and tested:
            if not self._doubted:
                say("no failure yet, so trying the ends again in case it is flaky (see --attempts)")
            self._doubted |= {tested[0], tested[-1]}

    def _tries_for(self, at: int) -> int | None:
        if not self._measures:
            return self._options.attempts
        if self.rate:
            return self.rate.attempts
        return DOUBTING_TRIES if at in self._doubted else 1

    def _suffices(self, at: int, trial: Trial) -> bool:
        if not self._measures or trial.finding.answer is not Answer.ABSENT:
            return True
        return trial.finding.tries >= (self._tries_for(at) or 1)


def _lacks_rate(trial: Trial) -> bool:
    return trial.finding.answer is Answer.PRESENT and trial.rate is None


def verdict_of(finding: Finding) -> str:
    if finding.answer is Answer.ABSENT:
        return f"absent in {finding.tries} {'try' if finding.tries == 1 else 'tries'}"
    late = finding.answer is Answer.PRESENT and finding.tries > 1
    return f"present on try {finding.tries}" if late else str(finding.answer.value)
