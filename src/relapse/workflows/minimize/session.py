"""Check the script, reduce it within a budget, and confirm the result in a new interpreter."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from relapse.model.entries import Entry
from relapse.model.errors import CannotTell
from relapse.model.failure import Failure
from relapse.model.outcome import Answer, Outcome
from relapse.source import deleting, preparing, standalone, writer
from relapse.source.candidate import Candidate
from relapse.source.layout import count_lines, formatted
from relapse.workflows.minimize import own_modules
from relapse.workflows.minimize.bug import Bug, rejection_in, script_frames
from relapse.workflows.minimize.passes import loops
from relapse.workflows.minimize.schedule import Reduction
from relapse.workflows.minimize.search import EditSearch
from relapse.workflows.minimize.trials import OutOfTime, Trials, Way
from relapse.workflows.shared.targets import parse_script

DEFAULT_BUDGET = 360.0

_FIRST_ATTEMPTS = 4  # before a bug counts as absent from the quickest way of running
_FORMS_TRIED = 40  # in eager
_FORMS_CONFIRMED = 4  # in a new interpreter


@dataclass(frozen=True)
class Minimized:
    text: str  # the standalone check
    core: str  # the reduced script that it was made from
    failure: Failure
    confirmed: bool
    finished: bool  # and not stopped by the budget
    notes: tuple[str, ...]


class Minimizer:
    """`say` gets progress. `keep` gets each better result, so that Ctrl-C loses nothing."""

    def __init__(
        self, trials: Trials, say: Callable[[str], None], keep: Callable[[str], object]
    ) -> None:
        self._trials, self._say, self._keep = trials, say, keep
        self._started = time.monotonic()
        self._notes: list[str] = []
        self._kept = ""

    def run(
        self, script: Entry, budget: float, config: Mapping[str, object] | None = None
    ) -> Minimized:
        """Raises CannotTell if the script has no bug to reduce."""
        self.reduce(script, budget, config)
        return self.confirm()

    def reduce(
        self, script: Entry, budget: float, config: Mapping[str, object] | None = None
    ) -> str:
        """Returns the smallest source that still showed the bug in a fork.

        The settings in `config` are first written into the script, and are reduced with it.
        """
        trials = self._trials
        tree = parse_script(Path(script.path))
        if config:
            writer.define(
                tree, "\n".join(["import torch._inductor.config", *writer.settings(config)])
            )
        source = preparing.normalised(tree, script.arguments, script.path)
        trials.start()
        self._say(f"checking {script.path} on {trials.pool.machine}")
        source, bug = self._find_the_bug(source)
        self._say(f"the bug: {bug.failure}")

        def report(step: str, source: str) -> None:
            self._progress(step, source)
            self._save(reduction.best)

        reduction = Reduction(source, trials, bug, report)
        self._save(source)
        trials.deadline, finished = self._started + budget, False
        with suppress(OutOfTime):
            self._reduce(reduction)
            finished = True
        trials.deadline = math.inf
        self._reached = reduction.history, bug, finished
        return reduction.history[-1]

    def _find_the_bug(self, source: str) -> tuple[str, Bug]:
        trials = self._trials
        if (failure := trials.eager(source).failure) and not rejection_in(trials.eager(source)):
            raise CannotTell(_why_it_does_not_run(failure))
        for way in Way:
            trials.way = way
            started = time.monotonic()
            attempts = trials.options.attempts or (_FIRST_ATTEMPTS if way is Way.SHARING else 1)
            outcome = trials.look_again(source, attempts)
            if outcome.answer is Answer.PRESENT:
                break
            if way is not Way.SPAWN:
                self._say(f"not seen in {way.value}")
        else:
            raise CannotTell(_why_there_is_no_bug(outcome))
        assert outcome.failure
        seconds = (time.monotonic() - started) / outcome.tries
        if way is not Way.SHARING:
            self._notes.append(f"the bug needs {way.value} for each candidate, which is slower")
        bug = Bug.of(outcome.failure, source)
        if bug.checks:
            source, bug = self._look_behind_checks(source, bug)
        trials.aim_at(bug, source, seconds)
        if outcome.tries > 1:
            trials.measure(source, outcome.tries)
        return source, bug

    def _look_behind_checks(self, source: str, bug: Bug) -> tuple[str, Bug]:
        """A difference that Relapse sees for itself says more than the check that it trips."""
        program = self._program(source)
        edits = list(deleting.delete_checks(program))
        unchecked = EditSearch(program, edits, self._trials, may_grow=True).in_eager()
        outcome = self._trials.outcome(unchecked)
        failure = outcome.failure
        if outcome.answer is Answer.PRESENT and failure and failure.kind == "mismatch":
            return unchecked, Bug(failure)
        self._notes.append(
            "only the script's own check tells compiled from eager, so it was kept as it is; "
            "make sure that it allows for rounding and for random numbers"
        )
        return source, bug

    def _reduce(self, reduction: Reduction) -> None:
        trials = self._trials
        absorb = partial(own_modules.absorb, folder=trials.folder, absorbed=set())
        while (whole := reduction.eagerly(reduction.current, absorb)) != reduction.current:
            if not reduction.take("paste in its own modules", whole):
                break
            reduction.history = [whole]
        by_name = reduction.eagerly(reduction.current, preparing.call_compile_by_name)
        by_name = reduction.eagerly(by_name, preparing.spell_out_options)
        if reduction.take("spell out torch.compile and its options", by_name):
            reduction.history = [by_name]

        untrained = reduction.eagerly(reduction.current, loops.skip_eager_training)
        reduction.take("skip eager training", untrained)
        reduction.use_cheapest_backend()
        reduction.strip_at_once(
            reduction.program().site_index(trials.outcome(reduction.current).failure)
        )
        reduction.cut()
        if trials.turns_out_flaky(reduction.current, runs=2):
            reduction.cut()
        reduction.rounds()
        if trials.turns_out_flaky(reduction.best, runs=4):
            reduction.forget_refusals()
            reduction.rounds()
        reduction.polish()

    def _program(self, source: str) -> Candidate:
        return Candidate(source, self._trials.survey(source))

    def _forms(self, source: str) -> Iterator[str]:
        """The standalone checks of `source` that pass without the compiler."""
        trials = self._trials
        tries = trials.rate.attempts if trials.rate else trials.options.attempts or 1
        failure = trials.outcome(source).failure
        assert failure
        forms = standalone.scripts(self._program(source), failure, tries, trials.options.limit)
        for form in islice(forms, _FORMS_TRIED):
            if not trials.eager(text := formatted(form)).failure:
                yield text

    def _save(self, source: str) -> None:
        if source != self._kept:
            self._kept = source
            self._keep(next(self._forms(source), None) or formatted(source))

    def confirm(self, results: int = 10) -> Minimized:
        """If a new interpreter does not agree with the forks, an earlier result may be the best.

        No more than so many `results` are tried.
        """
        history, bug, finished = self._reached
        self._say("confirming the result in a new interpreter")
        if rate := self._trials.rate:
            self._notes.append(f"the bug is flaky: it showed in {rate.hits} of {rate.tries} runs")
        steps_back = sorted({min(2**n - 1, len(history) - 1) for n in range(results)})
        for source in dict.fromkeys(history[-1 - back] for back in steps_back):
            for text in islice(self._forms(source), _FORMS_CONFIRMED):
                if self._fails_rightly(text, bug):
                    if source != history[-1]:
                        self._notes.append("a shorter result did not hold in a new interpreter")
                    for name in own_modules.imported(Candidate(text), self._trials.folder):
                        self._notes.append(f"it still imports {name} from beside the script")
                    self._keep(text)
                    failure = self._trials.outcome(source).failure or bug.failure
                    return Minimized(text, source, failure, True, finished, tuple(self._notes))
        text = formatted(history[-1])
        self._keep(text)
        return Minimized(text, history[-1], bug.failure, False, finished, tuple(self._notes))

    def _fails_rightly(self, text: str, bug: Bug) -> bool:
        trials = self._trials
        for _ in range(3 if trials.rate or trials.options.attempts else 1):
            if (failure := trials.plainly(text)) is None:
                continue
            if bug.failure.kind == "mismatch":  # it is the comparison that must fail
                return [frame.function for frame in script_frames(failure)] == ["<module>"]
            if bug.failure.kind == "timeout":
                return failure.name == "SIGALRM"
            return (
                failure.name == bug.failure.name if failure.kind == "exit" else bug.is_like(failure)
            )
        return False

    def _progress(self, step: str, source: str) -> None:
        seconds, candidates = time.monotonic() - self._started, len(self._trials.candidates)
        self._say(f"{seconds:4.0f} s {candidates:5} tried {count_lines(source):4} lines  {step}")


def _why_it_does_not_run(failure: Failure) -> str:
    if failure.name in ("ModuleNotFoundError", "ImportError"):
        return (
            f"The script needs a package that this build lacks ({failure}). "
            "Install it, or give --build with --with PACKAGE."
        )
    if failure.name == "FileNotFoundError":
        return (
            f"The script needs a file that is not here ({failure.name}: {failure.headline}). "
            "Run from the folder that has it."
        )
    return f"The script fails in eager too: {failure}. Make it run without torch.compile first."


def _why_there_is_no_bug(outcome: Outcome) -> str:
    if outcome.answer is Answer.UNTESTABLE:
        return f"The script shows no bug that could be reduced: {outcome.reason}."
    return (
        f"The script shows no bug on this build: {outcome.reason}. Name a build that has it with "
        "--build or --python; for a flaky bug, raise --attempts."
    )
