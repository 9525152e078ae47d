"""This module asks triage's one question: is the bug still there if this is changed?"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from relapse.judge.bench import Bench
from relapse.judge.bug import Across, Bug
from relapse.model.entries import Script
from relapse.model.errors import CannotTell, OutOfTime
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.program import Program, Target
from relapse.model.settings import Settings
from relapse.model.trace import Trace
from relapse.workflows.minimize import slicing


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

    It takes the target's first test that shows a bug, and raises NotShown if none does. If it
    is given a `slice_file`, it experiments on a slice of a big model that shows the bug too.
    """

    def __init__(self, target: Target, bench: Bench, slice_file: Path | None = None) -> None:
        self.target, self.bench = target, bench
        self.runs = 0
        self.notes: list[str] = []
        self.unfinished: list[str] = []  # what the budget left no time for
        self.slice = ""  # the script that stands in for the program, if one does
        options = bench.options
        options.say(f"triaging on {bench.pool.machine}")
        saving = bench.under(slicing.options_for(options, slice_file)) if slice_file else bench
        self.program, self.outcome = self._first_to_fail(saving)
        assert self.outcome.failure
        self.name = " ".join((self.program.label, *self.program.entry.arguments))
        self.failure, self.reason = self.outcome.failure, self.outcome.reason
        options.say(f"{self.name}: {self.reason}")
        if slice_file and slicing.is_worth_trying(slice_file, self.failure):
            with suppress(OutOfTime):
                self._turn_to(slice_file)
        self.compiles = self.outcome.trace.compile_options
        self._bug = Bug.of(self.program, options, self.outcome.failure, Across.SETTINGS)
        if not self.program.rate_is_known:
            with suppress(OutOfTime):  # then no experiment is made either
                self._allow_for_flakiness()
        elif flaky := self.program.flaky:
            tries = options.attempts or flaky.attempts
            self.notes.append(f"The bug is flaky, so each pass rests on {tries} tries.")

    @contextmanager
    def looking_for(self, what: str) -> Iterator[None]:
        """Ends its block when the budget does, and notes that `what` is not known in full."""
        try:
            yield
        except OutOfTime:
            self.unfinished.append(what)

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

    def _turn_to(self, file: Path) -> None:
        """Takes the slice for the program, if it has a wrong result in a process of its own."""
        text = file.read_text(encoding="utf-8")
        # Its last line is its own check, which would hide the difference that trips it.
        file.write_text(text.rstrip().rpartition("\n")[0] + "\n", encoding="utf-8")
        surroundings = replace(self.program.entry.surroundings, input="")
        entry = Script(path=str(file), folder=str(file.parent), surroundings=surroundings)
        program = replace(self.program, entry=entry)
        outcome = self.bench.judge(program)
        self.runs += 1
        if outcome.state is State.BUG and outcome.failure and outcome.failure.kind == "mismatch":
            self.program, self.outcome, self.slice = program, outcome, text
            self.bench.options.say(f"  a slice of its graph fails too: {outcome.reason}")
            self.notes.append("The experiments were made on the slice of its graph that follows.")

    def _first_to_fail(self, bench: Bench) -> tuple[Program, Outcome]:
        outcomes = []
        for program in self.target.compiled_on(self.bench.options.device):
            self.runs += 1
            outcomes.append(bench.judge(program))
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
