"""One bug, and the question that triage keeps asking: is it still there if I change this?"""

from dataclasses import dataclass, replace

from relapse.judge import rates
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.program import Program, Target
from relapse.model.settings import Settings
from relapse.model.trace import Trace


class NotShown(CannotTell):
    """The target ran, and showed no bug."""


@dataclass(frozen=True)
class Trial:
    """PRESENT is the very same failure. ABSENT is a run that compiled something, and agreed with
    eager. Any other failure, and a run that compiled nothing, is UNTESTABLE."""

    change: str
    answer: Answer
    reason: str

    @property
    def cured(self) -> bool:
        return self.answer is Answer.ABSENT

    @property
    def failed(self) -> bool:
        return self.answer is Answer.PRESENT


class Laboratory:
    """Made only from a target that shows its bug. Of a case, it takes the first test that does."""

    def __init__(self, target: Target, pool: Pool, options: Options) -> None:
        self.target, self.pool, self.options = target, pool, options
        self.runs = 0
        self.notes: list[str] = []
        self.trace = Trace()  # of the latest trial
        options.say(f"triaging on {pool.machine}")
        self.program, self.outcome = self._first_to_fail()
        assert self.outcome.failure
        self.failure, self.reason = self.outcome.failure, self.outcome.reason
        self.compiles = self.trace.compile_options
        options.say(f"{self.name}: {self.reason}")
        if not self.program.rate_is_known:
            self._allow_for_flakiness()
        elif flaky := self.program.flaky:
            tries = options.attempts or flaky.attempts
            self.notes.append(f"The bug is flaky, so each pass rests on {tries} tries.")

    @property
    def name(self) -> str:
        return " ".join((self.program.label, *self.program.entry.arguments))

    def attempt(self, change: str, settings: Settings) -> Trial:
        """`settings` are changes to those that the program has."""
        program = self.program.unconditional(self.failure)
        own = program.settings
        program = program.under(
            replace(settings, device=own.device, env={**own.env, **settings.env})
        )
        # With a pattern, a run that compiled nothing would count as a clean one.
        outcome = self._judge(program, replace(self.options, match=None))
        answer = Answer.PRESENT if self._is_same(outcome) else Answer.UNTESTABLE
        return self._report(
            Trial(
                change, Answer.ABSENT if outcome.state is State.PASSES else answer, outcome.reason
            )
        )

    def attempt_control(self, control: Program) -> Trial:
        outcome = self._judge(control, self.options)
        return self._report(Trial(control.variant_name, outcome.answer, outcome.reason))

    def _report(self, trial: Trial) -> Trial:
        outcome = {Answer.ABSENT: "passes", Answer.PRESENT: "fails"}.get(trial.answer)
        self.options.say(f"  {trial.change}: {outcome or trial.reason}")
        return trial

    def _is_same(self, outcome: Outcome) -> bool:
        failure, options = outcome.failure, self.options
        if failure is None or outcome.state not in (State.BUG, State.FAILS):
            return False
        is_named = options.match or self.program.signatures
        if is_named and options.counts(self.program, failure, outcome.trace.output):
            return True
        return self.failure.is_same_bug(failure)

    def _judge(self, program: Program, options: Options) -> Outcome:
        self.runs += 1
        outcome = self.pool.judge(program, options)
        self.trace = outcome.trace
        return outcome

    def _first_to_fail(self) -> tuple[Program, Outcome]:
        outcomes = []
        for program in self.target.compiled_on(self.options.device):
            outcomes.append(self._judge(program, self.options))
            if outcomes[-1].state is State.BUG:
                return program, outcomes[-1]
        ran = [outcome for outcome in outcomes if outcome.state is not State.SKIPPED]
        if not ran:
            raise CannotTell(f"There is nothing to triage here: skipped: {outcomes[0].reason}")
        raise NotShown(
            f"There is nothing to triage on torch {self.pool.machine.torch}: {ran[0].reason}. "
            "Choose a build that shows the bug, or give --attempts if it is flaky."
        )

    def _allow_for_flakiness(self) -> None:
        """A bug that comes and goes would make every change look like a cure."""
        program, first = self.program, self.outcome
        if first.tries == 1 and self._is_same(
            self._judge(program, replace(self.options, attempts=1))
        ):
            return
        missed = replace(first, tries=max(first.tries, 2))
        rate = rates.measure_rate(program, self.options, missed, self.pool.judge)
        self.options = replace(self.options, attempts=rate.attempts)
        self.notes.append(
            f"The bug is flaky ({rate.hits} hits in {rate.tries} runs), so each pass rests on "
            f"{rate.attempts} tries."
        )
