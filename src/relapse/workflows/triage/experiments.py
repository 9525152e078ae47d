"""This module asks triage's one question: is the bug still there if this is changed?"""

from dataclasses import dataclass, field, replace

from relapse.judge.bench import Bench
from relapse.judge.bug import Across, Bug
from relapse.model.errors import CannotTell
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.program import Program, Target
from relapse.model.settings import Settings
from relapse.model.trace import Trace


class NotShown(CannotTell):
    """This is raised when the target ran, and showed no bug."""


@dataclass(frozen=True)
class Experiment:
    """Holds one change, and what `Bug.answer` said of the run that had it."""

    change: str
    answer: Answer
    reason: str
    trace: Trace = field(default=Trace(), compare=False, repr=False)

    @property
    def cured(self) -> bool:
        return self.answer is Answer.ABSENT

    @property
    def failed(self) -> bool:
        return self.answer is Answer.PRESENT


class Inquiry:
    """Holds a target's bug, and the notes that experiments on it have led to.

    It takes the target's first test that shows a bug, and raises NotShown if none does.
    """

    def __init__(self, target: Target, bench: Bench) -> None:
        self.target, self.bench = target, bench
        self.runs = 0
        self.notes: list[str] = []
        options = bench.options
        options.say(f"triaging on {bench.pool.machine}")
        self.program, self.outcome = self._first_to_fail()
        assert self.outcome.failure
        self.failure, self.reason = self.outcome.failure, self.outcome.reason
        self.compiles = self.outcome.trace.compile_options
        options.say(f"{self.name}: {self.reason}")
        self._bug = Bug.of(self.program, options, self.failure, Across.SETTINGS)
        if not self.program.rate_is_known:
            self._allow_for_flakiness()
        elif flaky := self.program.flaky:
            tries = options.attempts or flaky.attempts
            self.notes.append(f"The bug is flaky, so each pass rests on {tries} tries.")

    @property
    def name(self) -> str:
        return " ".join((self.program.label, *self.program.entry.arguments))

    @property
    def without_pattern(self) -> Bench:
        """Returns the bench for a changed program, with the tries that the bug needs.

        It has no --match, under which a run that compiled nothing would count as a clean one.
        """
        return self.bench.under(replace(self.bench.options, match=None, attempts=self._bug.tries()))

    def attempt(self, change: str, settings: Settings) -> Experiment:
        """Runs the program with `settings`, which are changes to those that it has."""
        program = self.program.unconditional(self.failure)
        own = program.settings
        changed = replace(settings, device=own.device, env={**own.env, **settings.env})
        outcome = self.without_pattern.judge(program.under(changed))
        return self._record(change, self._bug.answer(outcome), outcome)

    def attempt_control(self, control: Program) -> Experiment:
        outcome = self.bench.judge(control)
        return self._record(control.variant_name, outcome.answer, outcome)

    def _record(self, change: str, answer: Answer, outcome: Outcome) -> Experiment:
        self.runs += 1
        said = {Answer.ABSENT: "passes", Answer.PRESENT: "fails"}.get(answer, outcome.reason)
        self.bench.options.say(f"  {change}: {said}")
        return Experiment(change, answer, outcome.reason, outcome.trace)

    def _first_to_fail(self) -> tuple[Program, Outcome]:
        outcomes = []
        for program in self.target.compiled_on(self.bench.options.device):
            self.runs += 1
            outcomes.append(self.bench.judge(program))
            if outcomes[-1].state is State.BUG:
                return program, outcomes[-1]
        ran = [outcome for outcome in outcomes if outcome.state is not State.SKIPPED]
        if not ran:
            raise CannotTell(f"There is nothing to triage, as it is skipped: {outcomes[0].reason}")
        raise NotShown(
            f"There is nothing to triage on torch {self.bench.pool.machine.torch}: "
            f"{ran[0].reason}. "
            "Choose a build that shows the bug, or give --attempts if it is flaky."
        )

    def _allow_for_flakiness(self) -> None:
        """Measures a bug that comes and goes, which would make every change look like a cure."""
        if self.outcome.tries == 1:
            self.runs += 1
            if self._bug.is_shown_by(self.bench.judge(self.program, attempts=1)):
                return
        rate = self.bench.measure(self._bug, self.program, seen_on=max(self.outcome.tries, 2))
        self._bug = replace(self._bug, rate=rate, attempts=None)
        self.notes.append(
            f"The bug is flaky ({rate.hits} hits in {rate.tries} runs), so each pass rests on "
            f"{rate.attempts} tries."
        )
