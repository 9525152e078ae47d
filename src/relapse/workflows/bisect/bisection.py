"""Drive the search: say which failure is the bug, and how many tries an "absent" needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from relapse.builds import commits
from relapse.builds.source import Source, say
from relapse.judge.rates import DOUBTING_TRIES, is_same_bug, must_measure
from relapse.model import search
from relapse.model.machine import Machine
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.retries import Rate
from relapse.workflows.bisect.trials import Trial, Trials


@dataclass(frozen=True)
class Tried:
    source: Source
    outcome: Outcome
    machine: Machine | None
    main: str | None = None  # its commit on main, looked up only at the edge of a change


@dataclass(frozen=True)
class Boundary:
    kind: str
    before: Tried
    after: Tried
    hidden: tuple[Tried, ...]  # untestable builds between the two


@dataclass(frozen=True)
class Bisection:
    builds: int  # in the range
    tried: tuple[Tried, ...]
    edges: tuple[Boundary, ...]
    bug: Tried | None  # the build whose failure was taken for the bug
    rate: Rate | None  # measured there
    exhaustive: bool

    @property
    def tested(self) -> list[Tried]:
        return [tried for tried in self.tried if tried.outcome.answer is not Answer.UNTESTABLE]

    @property
    def is_answered(self) -> bool:
        """With every build tried, "it never changed" is an answer too."""
        return bool(self.edges) or (self.exhaustive and len(self.tested) > 1)


def bisect(sources: Sequence[Source], trials: Trials, *, exhaustive: bool = False) -> Bisection:
    state = _Search(sources, trials)
    while (at := search.next_build(answers := state.answers(), exhaustive=exhaustive)) is not None:
        state.try_build(at, search.steps_left(answers, exhaustive=exhaustive))
        if search.next_build(state.answers(), exhaustive=exhaustive) is None:
            state.doubt_the_ends()

    tried = {
        at: Tried(sources[at], state.judged(trial), trial.machine)
        for at, trial in sorted(state.made.items())
    }
    changes = search.edges(answers)
    for at in {end for change in changes for end in (change.before, change.after)}:
        if machine := tried[at].machine:
            tried[at] = replace(tried[at], main=commits.on_main(machine))
    edges = tuple(
        Boundary(
            change.kind,
            tried[change.before],
            tried[change.after],
            tuple(tried[at] for at in range(change.before + 1, change.after)),
        )
        for change in changes
    )
    bug = None if state.bad_end is None else tried[state.bad_end]
    return Bisection(len(sources), tuple(tried.values()), edges, bug, state.rate, exhaustive)


class _Search:
    def __init__(self, sources: Sequence[Source], trials: Trials) -> None:
        self.made: dict[int, Trial] = {}
        self.bad_end: int | None = None  # the first build seen to fail
        self._sources = sources
        self._trials = trials
        self._options = trials.question.options
        self._program = trials.question.target.compiled_on(self._options.device)[0]
        self._measures = must_measure(self._program, self._options)
        self._doubted: set[int] = set()

    @property
    def rate(self) -> Rate | None:
        trial = None if self.bad_end is None else self.made[self.bad_end]
        return trial.outcome.rate if trial and trial.measured else None

    def answers(self) -> list[Answer | None]:
        """An "absent" that rests on too few tries is no answer yet."""
        answers: list[Answer | None] = [None] * len(self._sources)
        for at, trial in self.made.items():
            if self._suffices(at, trial):
                answers[at] = self.judged(trial).answer
        return answers

    def judged(self, trial: Trial) -> Outcome:
        outcome = trial.outcome
        if self.bad_end is None or outcome.answer is not Answer.PRESENT:
            return outcome
        if is_same_bug(self._program, self._options, self.made[self.bad_end].outcome, outcome):
            return outcome
        reason = f"it fails in another way: {outcome.failure}"
        return replace(outcome, state=State.FAILS, reason=reason)

    def try_build(self, at: int, steps: int) -> None:
        source, tries = self._sources[at], self._tries_for(at)
        wants_rate = self._measures and self.bad_end is None
        trial = self.made.get(at) or self._trials.recall(source)
        if trial and self._suffices(at, trial) and not (wants_rate and _lacks_rate(trial)):
            say(f"{source.version}: answered earlier")
        else:
            many = f", up to {tries} tries" if tries and tries > 1 else ""
            say(f"{source.version}: testing{many} (steps left: about {steps})")
            trial = self._trials.run(source, trial, tries, wants_rate)
        self.made[at] = trial
        outcome = self.judged(trial)
        say(f"  {verdict_of(outcome)}: {outcome.reason}")

        if self.bad_end is None and outcome.answer is Answer.PRESENT:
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
        if not self._measures or trial.outcome.answer is not Answer.ABSENT:
            return True
        return trial.outcome.tries >= (self._tries_for(at) or 1)


def _lacks_rate(trial: Trial) -> bool:
    return trial.outcome.answer is Answer.PRESENT and not trial.measured


def verdict_of(outcome: Outcome) -> str:
    if outcome.answer is Answer.ABSENT:
        return f"absent in {outcome.tries} {'try' if outcome.tries == 1 else 'tries'}"
    late = outcome.answer is Answer.PRESENT and outcome.tries > 1
    return f"present on try {outcome.tries}" if late else str(outcome.answer.value)
