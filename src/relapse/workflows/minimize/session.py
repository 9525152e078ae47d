"""This module checks a script, reduces it within a budget, and confirms the result."""

import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from relapse.model.entries import Entry
from relapse.model.errors import CannotTell
from relapse.model.failure import Failure
from relapse.model.outcome import Answer, Outcome
from relapse.source import deleting, preparing, standalone, writer
from relapse.source.candidate import Candidate
from relapse.source.layout import count_lines, fitted
from relapse.workflows.minimize import own_modules, slicing
from relapse.workflows.minimize.candidates import Candidates, Way
from relapse.workflows.minimize.checks import OwnChecks, rejection_in, script_frames
from relapse.workflows.minimize.passes import loops
from relapse.workflows.minimize.schedule import Reduction
from relapse.workflows.minimize.search import EditSearch
from relapse.workflows.shared.targets import parse_script

DEFAULT_BUDGET = 360.0

_LEAST_BUDGET = 60.0  # the first run and the confirmation get so long, however small the budget
_COLD = 3  # a run with no kernel ready takes about so many times as long as one that shares them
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


@dataclass(frozen=True)
class Reduced:
    """Holds how far a reduction got, before a new interpreter has confirmed it."""

    history: tuple[str, ...]  # each source is smaller than those before it
    failure: Failure
    finished: bool  # and not stopped by the budget

    @property
    def source(self) -> str:
        return self.history[-1]


class _Sighting(NamedTuple):
    """Holds a source that shows a bug, and what the run that showed it was like."""

    source: str
    failure: Failure
    checks: OwnChecks
    tries: int
    seconds: float  # that one try took


class Minimizer:
    """Minimizes one script.

    `say` gets progress. `keep` gets each better result, so that Ctrl-C loses nothing. It gets none
    of more than `most_lines`.
    """

    def __init__(
        self,
        candidates: Candidates,
        say: Callable[[str], None],
        keep: Callable[[str], object],
        most_lines: int = sys.maxsize,
    ) -> None:
        self._candidates, self._say, self._keep = candidates, say, keep
        self._most_lines = most_lines
        self._started = time.monotonic()
        self._notes: list[str] = []
        self._kept = ""
        self._own_check = ""  # the script that it began with, if that fails by itself
        self._ends_at = math.inf  # when the result is due, confirmed or not

    def run(
        self, script: Entry, budget: float, config: Mapping[str, object] | None = None
    ) -> Minimized:
        """Reduces the script and confirms the result, both within the budget.

        A budget of 0 leaves the reducing out. It raises CannotTell if there is no bug.
        """
        self._ends_at = self._started + max(budget, _LEAST_BUDGET) if budget else math.inf
        return self.confirm(self.reduce(script, budget, config))

    def reduce(
        self, script: Entry, budget: float, config: Mapping[str, object] | None = None
    ) -> Reduced:
        """Finds the smallest source that still shows the bug in a fork.

        The settings in `config` are first written into the script, and are reduced with it.
        """
        candidates = self._candidates
        tree = parse_script(Path(script.path))
        if config:
            writer.define(
                tree, "\n".join(["import torch._inductor.config", *writer.settings(config)])
            )
        source, seen = preparing.normalised(tree, script.arguments, script.path), None
        candidates.start()
        start_up = time.monotonic() - self._started
        self._say(f"checking {script.path} on {candidates.bench.pool.machine}")
        with candidates.until(self._ends_at):
            seen = self._find_the_bug(source, slices=budget > 0)
        if not (first := seen):
            raise CannotTell("The budget ended before the script's first run did. Raise --budget.")
        self._say(f"the bug: {first.failure}")

        def deadline(source: str) -> float:
            """Leaves time for a new interpreter, which has no kernel ready, to run `source`."""
            run = candidates.outcome(source).trace
            cold = min(first.seconds, _COLD * (run.ended_at - run.started_at))
            reserve = 1.5 * (start_up + cold) if math.isfinite(self._ends_at) else 0
            return self._started + budget - reserve

        def report(step: str, source: str) -> None:
            self._progress(step, source)
            candidates.end_at(deadline(reduction.best))
            self._save(reduction.best)

        reduction, finished = Reduction(first.source, candidates, first.checks, report), False
        with candidates.until(self._ends_at):
            self._save(first.source)
            candidates.end_at(deadline(first.source))
            self._reduce(reduction)
            finished = True
        return Reduced(tuple(reduction.history), first.failure, finished)

    def _find_the_bug(self, source: str, *, slices: bool) -> _Sighting:
        candidates = self._candidates
        if (failure := candidates.eager(source).failure) and not rejection_in(
            candidates.eager(source)
        ):
            raise CannotTell(_why_it_does_not_run(failure))
        with tempfile.TemporaryDirectory(prefix="relapse-") as folder:
            file = Path(folder, "slice.py")
            with candidates.saving_to(file) if slices else nullcontext():
                seen = self._first_look(source)
            if slicing.is_worth_trying(file, seen.failure):
                seen = self._in_its_slice(file) or seen
        candidates.aim_at(seen.failure, seen.checks, seen.source, seen.seconds)
        if seen.tries > 1:
            candidates.measure(seen.source, seen.tries)
        return seen

    def _first_look(self, source: str) -> _Sighting:
        candidates = self._candidates
        outcome, seconds = candidates.first_look(source, self._say)
        if outcome.answer is not Answer.PRESENT or not (failure := outcome.failure):
            raise CannotTell(_why_there_is_no_bug(outcome))
        if candidates.way is not Way.SHARING:
            self._notes.append(
                f"the bug needs {candidates.way.value} for each candidate, which is slower"
            )
        checks = OwnChecks.of(failure, source)
        self._own_check = source if outcome.trace.failure else ""
        if checks and (behind := self._look_behind_checks(source)):
            (source, failure), checks = behind, OwnChecks()
        elif checks:
            self._notes.append(
                "only the script's own check tells compiled from eager, so it was kept as it is; "
                "make sure that it allows for rounding and for random numbers"
            )
        return _Sighting(source, failure, checks, outcome.tries, seconds)

    def _in_its_slice(self, file: Path) -> _Sighting | None:
        """Looks for a wrong result in the slice that was saved, which must stand alone."""
        if file.with_suffix(".pt").exists():
            self._notes.append(
                "a slice of its graph fails on the real tensors; `relapse check --save-repro` "
                "writes both"
            )
            return None
        started = time.monotonic()
        source = preparing.normalised(parse_script(file))
        if not (found := self._look_behind_checks(source)):
            return None
        self._own_check = source if found[0] != source else self._own_check
        self._progress("take a slice of the faulty graph", found[0])
        tries = self._candidates.outcome(found[0]).tries
        return _Sighting(*found, OwnChecks(), tries, time.monotonic() - started)

    def _look_behind_checks(self, source: str) -> tuple[str, Failure] | None:
        """Returns the script without its checks and the wrong result that it shows, if it does.

        A difference that Relapse sees for itself says more than the check that it trips.
        """
        program = self._program(source)
        edits = list(deleting.delete_checks(program))
        unchecked = EditSearch(program, edits, self._candidates, may_grow=True).in_eager()
        outcome = self._candidates.outcome(unchecked)
        failure = outcome.failure
        if outcome.answer is Answer.PRESENT and failure and failure.kind == "mismatch":
            return unchecked, failure
        return None

    def _reduce(self, reduction: Reduction) -> None:
        candidates = self._candidates
        absorb = partial(own_modules.absorb, folder=candidates.folder, absorbed=set())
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
            reduction.program().site_index(candidates.outcome(reduction.current).failure)
        )
        reduction.cut()
        if candidates.turns_out_flaky(reduction.current, runs=2):
            reduction.cut()
        reduction.rounds()
        if candidates.turns_out_flaky(reduction.best, runs=4):
            reduction.forget_refusals()
            reduction.rounds()
        reduction.polish()

    def _program(self, source: str) -> Candidate:
        return Candidate(source, self._candidates.survey(source))

    def _checks_of(self, source: str) -> Iterator[str]:
        """Yields the scripts that may stand for `source`, within the lines that a result may have.

        Statements share a line only where nothing else is short enough.
        """
        plain = False
        for text in islice(self._forms(source, squeezed=False), _FORMS_CONFIRMED):
            plain = True
            yield text
        if not plain:
            yield from filter(None, [self._own_check and fitted(self._own_check, self._most_lines)])
            yield from islice(self._forms(source, squeezed=True), _FORMS_CONFIRMED)

    def _forms(self, source: str, *, squeezed: bool) -> Iterator[str]:
        """Yields the standalone checks of `source` that pass without the compiler."""
        candidates = self._candidates
        tries = (
            candidates.bug.rate.attempts if candidates.bug.rate else candidates.bug.attempts or 1
        )
        failure = candidates.outcome(source).failure
        assert failure
        tries = 1 if failure.kind == "cost" else tries
        forms = standalone.scripts(
            self._program(source), failure, tries, candidates.bench.options.limit
        )
        for form in islice(forms, _FORMS_TRIED):
            text = fitted(form, self._most_lines, squeezed=squeezed)
            if text and not candidates.eager(text).failure:
                yield text

    def _save(self, source: str) -> None:
        if source != self._kept:
            self._kept = source
            if text := next(self._checks_of(source), None) or fitted(source, self._most_lines):
                self._keep(text)

    def confirm(self, reduced: Reduced, results: int = 10) -> Minimized:
        """Finds a standalone check that fails in a new interpreter.

        If that does not agree with the forks, up to so many earlier `results` are tried.
        """
        source, finished = reduced.source, reduced.finished
        self._say("confirming the result in a new interpreter")
        for limit in self._candidates.bench.options.costs:
            self._notes.append(f"it does not check itself: `relapse check --cost {limit}` does")
        if rate := self._candidates.bug.rate:
            self._notes.append(f"the bug is flaky: it showed in {rate.hits} of {rate.tries} runs")
        is_late = True
        with self._candidates.until(self._ends_at):
            if confirmed := self._confirmed(reduced, results):
                return confirmed
            is_late = False
        if is_late:
            self._notes.append("the budget ended before a new interpreter had shown the bug")
        if text := fitted(source, self._most_lines):
            self._keep(text)
        notes = tuple(self._notes)
        return Minimized(
            text or "", source, reduced.failure, False, finished and not is_late, notes
        )

    def _confirmed(self, reduced: Reduced, results: int) -> Minimized | None:
        history, notes = reduced.history, self._notes
        steps_back = sorted({min(2**n - 1, len(history) - 1) for n in range(results)})
        for source in dict.fromkeys(history[-1 - back] for back in steps_back):
            for text in self._checks_of(source):
                if self._fails_rightly(text, reduced):
                    if source != history[-1]:
                        notes.append("a shorter result did not hold in a new interpreter")
                    for name in own_modules.imported(Candidate(text), self._candidates.folder):
                        notes.append(f"it still imports {name} from beside the script")
                    self._keep(text)
                    failure = self._candidates.outcome(source).failure or reduced.failure
                    return Minimized(text, source, failure, True, reduced.finished, tuple(notes))
        return None

    def _fails_rightly(self, text: str, reduced: Reduced) -> bool:
        if reduced.failure.kind == "cost":
            return self._candidates.shows_when_spawned(text)
        bug = self._candidates.bug
        for _ in range(3 if bug.rate or bug.attempts else 1):
            if (failure := self._candidates.plainly(text)) is None:
                continue
            if reduced.failure.kind == "mismatch":  # it is the comparison that must fail
                return [frame.function for frame in script_frames(failure)] == ["<module>"]
            return bug.is_like_in_a_check(failure)
        return False

    def _progress(self, step: str, source: str) -> None:
        seconds, tried = time.monotonic() - self._started, len(self._candidates.tried)
        self._say(f"{seconds:4.0f} s {tried:5} tried {count_lines(source):4} lines  {step}")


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
