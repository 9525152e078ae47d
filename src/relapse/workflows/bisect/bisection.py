"""Drives the search over builds. The first failure that it sees is taken for the bug."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from relapse.builds import commits
from relapse.builds.source import Source, say
from relapse.judge.bug import Bug, Effort
from relapse.model import search
from relapse.model.machine import Machine
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.retries import Rate
from relapse.workflows.bisect.answers import AnswerStore, BuildAnswer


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
        """Says whether there is an answer. With every build tried, "it never changed" is one."""
        return bool(self.edges) or (self.exhaustive and len(self.tested) > 1)


def bisect(sources: Sequence[Source], store: AnswerStore, *, exhaustive: bool = False) -> Bisection:
    state = _Search(sources, store)
    while (at := search.next_build(answers := state.answers(), exhaustive=exhaustive)) is not None:
        state.try_build(at, search.steps_left(answers, exhaustive=exhaustive))
        if search.next_build(state.answers(), exhaustive=exhaustive) is None:
            state.doubt_the_ends()

    tried = {
        at: Tried(sources[at], state.judged(found), found.machine)
        for at, found in sorted(state.made.items())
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
    def __init__(self, sources: Sequence[Source], store: AnswerStore) -> None:
        self.made: dict[int, BuildAnswer] = {}
        self.bad_end: int | None = None  # the first build seen to fail
        self._sources = sources
        self._store = store
        target, options = store.question.target, store.question.options
        self._bug = Bug.of(target.compiled_on(options.device)[0], options)
        self._doubted: set[int] = set()

    @property
    def rate(self) -> Rate | None:
        return self._bug.rate

    def answers(self) -> list[Answer | None]:
        """Returns each build's answer. An "absent" that rests on too few tries is none yet."""
        answers: list[Answer | None] = [None] * len(self._sources)
        for at, found in self.made.items():
            if self._suffices(at, found):
                answers[at] = self.judged(found).answer
        return answers

    def judged(self, found: BuildAnswer) -> Outcome:
        outcome = found.outcome
        if self.bad_end is None or outcome.answer is not Answer.PRESENT:
            return outcome
        if self._bug.answer(outcome) is Answer.PRESENT:
            return outcome
        reason = f"it fails in another way: {outcome.failure}"
        return replace(outcome, state=State.FAILS, reason=reason)

    def try_build(self, at: int, steps: int) -> None:
        source, tries = self._sources[at], self._tries_for(at)
        wants_rate = self._bug.needs_measuring and self.bad_end is None
        found = self.made.get(at) or self._store.recall(source)
        if found and self._suffices(at, found) and not (wants_rate and _lacks_rate(found)):
            say(f"{source.version}: answered earlier")
        else:
            many = f", up to {tries} tries" if tries and tries > 1 else ""
            say(f"{source.version}: testing{many} (steps left: about {steps})")
            found = self._store.run(source, found, tries, wants_rate)
        self.made[at] = found
        outcome = self.judged(found)
        say(f"  {verdict_of(outcome)}: {outcome.reason}")

        if self.bad_end is None and outcome.answer is Answer.PRESENT:
            rate = outcome.rate if found.measured else None
            self.bad_end, self._bug = at, replace(self._bug, failure=outcome.failure, rate=rate)
            if rate:
                say(f"  {rate.hits} of {rate.tries} runs fail: absent takes {rate.attempts} tries")

    def doubt_the_ends(self) -> None:
        """Has the ends tried again if each has passed once, since a flaky bug may hide there."""
        tested = search.tested(self.answers())
        if self._bug.needs_measuring and self.bad_end is None and tested:
            if not self._doubted:
                say("no failure yet, so trying the ends again in case it is flaky (see --attempts)")
            self._doubted |= {tested[0], tested[-1]}

    def _tries_for(self, at: int) -> int | None:
        """Returns the tries for a build. Until the bug is seen, only the ends get more than one."""
        is_a_first_look = self._bug.needs_measuring and not self._bug.rate
        if is_a_first_look and at not in self._doubted:
            return 1
        return self._bug.tries(Effort.PROOF)

    def _suffices(self, at: int, found: BuildAnswer) -> bool:
        if not self._bug.needs_measuring or found.outcome.answer is not Answer.ABSENT:
            return True
        return found.outcome.tries >= (self._tries_for(at) or 1)


def _lacks_rate(found: BuildAnswer) -> bool:
    return found.outcome.answer is Answer.PRESENT and not found.measured


def verdict_of(outcome: Outcome) -> str:
    if outcome.answer is Answer.ABSENT:
        return f"absent in {outcome.tries} {'try' if outcome.tries == 1 else 'tries'}"
    late = outcome.answer is Answer.PRESENT and outcome.tries > 1
    return f"present on try {outcome.tries}" if late else str(outcome.answer.value)
