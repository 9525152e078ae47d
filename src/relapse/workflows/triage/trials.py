"""One bug, and the question that triage keeps asking: is it still there if I change this?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from relapse.execution.steering import SteeredRunner, Trace
from relapse.execution.steps import Steering
from relapse.execution.tasks import Tuning
from relapse.model.case import Variant
from relapse.model.claims import Returns
from relapse.model.errors import CannotTell
from relapse.model.failure import Failure
from relapse.model.finding import Answer, Finding
from relapse.workflows.check import Target, check_variant, compiled_variants
from relapse.workflows.options import Options
from relapse.workflows.rates import measure_rate
from relapse.workflows.scripts import Script, judge_script, matches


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

    def __init__(
        self, target: Target, runner: SteeredRunner, options: Options, say: Callable[[str], None]
    ) -> None:
        self.runner, self._options, self._say = runner, options, say
        self.runs = 0
        self.notes: list[str] = []
        say(f"triaging on {runner.machine}")
        self.program, finding = self._first_to_fail(target)
        assert finding.failure
        self.failure, self.reason = finding.failure, finding.reason
        self.compiles = runner.trace.compiles
        say(f"{self.name}: {self.reason}")
        if isinstance(self.program, Script):
            self._allow_for_flakiness(self.program, finding)
        elif flaky := self.program.case.declared.flaky:
            tries = options.attempts or flaky.attempts
            self.notes.append(f"The bug is flaky, so each pass rests on {tries} tries.")

    @property
    def name(self) -> str:
        program = self.program
        if isinstance(program, Script):
            return " ".join((str(program.path), *program.arguments))
        return program.id.rpartition("/")[2]

    @property
    def source(self) -> Path:
        return self.program.path if isinstance(self.program, Script) else self.program.case.repro

    @property
    def trace(self) -> Trace:
        """Of the latest trial."""
        return self.runner.trace

    def attempt(
        self,
        change: str,
        tuning: Tuning = Tuning(),  # noqa: B008
        steering: Steering = Steering(),  # noqa: B008
    ) -> Trial:
        # With a pattern, a run that compiled nothing would count as a clean one.
        options = replace(self._options, tuning=tuning, match=None)
        finding = self._judge(_unconditional(self.program, self.failure), options, steering)
        if finding.answer is Answer.ABSENT:
            return self._report(Trial(change, Answer.ABSENT, finding.reason))
        answer = Answer.PRESENT if self._is_same(finding) else Answer.UNTESTABLE
        return self._report(Trial(change, answer, finding.reason))

    def attempt_control(self, control: Variant) -> Trial:
        finding = self._judge(control, self._options)
        return self._report(
            Trial(f"control {control.control_name}", finding.answer, finding.reason)
        )

    def _report(self, trial: Trial) -> Trial:
        outcome = {Answer.ABSENT: "passes", Answer.PRESENT: "fails"}.get(trial.answer)
        self._say(f"  {trial.change}: {outcome or trial.reason}")
        return trial

    def _is_same(self, finding: Finding) -> bool:
        failure, pattern = finding.failure, self._options.match
        if isinstance(self.program, Script) and finding.answer is not Answer.PRESENT:
            return False  # it may be eager's failure
        if failure is None:
            return False
        if failure.identity == self.failure.identity:
            return True
        if pattern:
            return matches(pattern, failure, finding.output)
        return isinstance(self.program, Variant) and finding.answer is Answer.PRESENT

    def _judge(
        self,
        program: Script | Variant,
        options: Options,
        steering: Steering = Steering(),  # noqa: B008
    ) -> Finding:
        self.runs += 1
        self.runner.steering, self.runner.trace = steering, Trace()
        if isinstance(program, Script):
            return judge_script(program, self.runner, options)
        return check_variant(program, self.runner, options)

    def _first_to_fail(self, target: Target) -> tuple[Script | Variant, Finding]:
        programs: list[Script | Variant] = (
            [target]
            if isinstance(target, Script)
            else [*compiled_variants(target, self._options.device)]
        )
        findings = []
        for program in programs:
            findings.append(self._judge(program, self._options))
            if findings[-1].answer is Answer.PRESENT:
                return program, findings[-1]
        ran = [finding for finding in findings if not finding.skipped]
        if not ran:
            raise CannotTell(f"There is nothing to triage here: {findings[0].reason}")
        raise NotShown(
            f"There is nothing to triage on torch {self.runner.machine.torch}: {ran[0].reason}. "
            "Choose a build that shows the bug, or give --attempts if it is flaky."
        )

    def _allow_for_flakiness(self, script: Script, first: Finding) -> None:
        """A bug that comes and goes would make every change look like a cure."""
        if first.tries == 1:
            again = self._judge(script, replace(self._options, attempts=1))
            if self._is_same(again):
                return
        rate = measure_rate(script, self.runner, self._options, self.failure, max(first.tries, 2))
        self._options = replace(self._options, attempts=rate.attempts)
        self.notes.append(
            f"The bug is flaky ({rate.hits} hits in {rate.tries} runs), so each pass rests on "
            f"{rate.attempts} tries."
        )


def _unconditional(program: Script | Variant, failure: Failure) -> Script | Variant:
    """Without its statements about generated code, which a changed compiler rightly falsifies."""
    if isinstance(program, Script):
        return program
    claims = [c for c in program.claims if isinstance(c, Returns) or c.says == failure.name]
    # A returned item stays out of the comparison with eager only while a statement names it.
    preconditions = [p for p in program.preconditions if isinstance(p, Returns)]
    declared = program.case.declared.but(claims=claims, preconditions=preconditions)
    return replace(program, case=replace(program.case, declared=declared))
