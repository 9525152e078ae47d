"""Finds the pass, pattern, decomposition or lowering at fault, with PyTorch's CompilerBisector."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from relapse.model import search
from relapse.model.outcome import Answer
from relapse.model.settings import Settings, Steering
from relapse.model.trace import Pattern, Step, Trace
from relapse.workflows.triage.experiments import Experiment, Inquiry

_PASSES = ("pre_grad_passes", "joint_graph_passes", "post_grad_passes")


@dataclass(frozen=True)
class Culprit:
    subsystem: str
    names: tuple[str, ...]  # several where the runs between them failed in another way
    pattern: str = ""  # the one that the pass applied, where leaving it out is a cure


@dataclass(frozen=True)
class _Taken(Step):
    patterns: list[str]  # those that it applied


def _steps_of(trace: Trace) -> list[_Taken]:
    steps: list[_Taken] = []
    for record in trace.records:
        if isinstance(record, Step):
            steps.append(_Taken(record.subsystem, record.name, []))
        elif isinstance(record, Pattern) and steps:
            steps[-1].patterns.append(record.name)
    return steps


class StepSearch:
    """Searches the steps that `backend` takes. It can find nothing unless `shows_bug`."""

    def __init__(self, inquiry: Inquiry, backend: str) -> None:
        self._inquiry, self._backend = inquiry, backend
        first = self._attempt("under the bisector")
        self.shows_bug, self._steps = first.failed, _steps_of(first.trace)
        self.unsettled: list[str] = []  # the subsystems without which it fails in another way

    def culprit(self) -> Culprit | None:
        """Finds the step at fault. Lowerings come last, since any pass's bug goes with them."""
        if self._backend != "inductor":
            return self._among(["decomposition"])
        return (
            self._among(_PASSES)
            or self._among_all_patterns()
            or self._among_repeated_passes()
            or self._among(["cudagraphs", "lowerings"])
        )

    def _attempt(
        self, change: str, subsystem: str = "", steps: int = 0, without: Iterable[str] = ()
    ) -> Experiment:
        steering = Steering(self._backend, subsystem, steps, tuple(without))
        return self._inquiry.attempt(
            change, Settings(compile={"backend": self._backend}, steering=steering)
        )

    def _among(self, subsystems: Iterable[str]) -> Culprit | None:
        for subsystem in subsystems:
            if steps := [step for step in self._steps if step.subsystem == subsystem]:
                off = self._attempt(f"without {subsystem}", subsystem)
                if off.cured:
                    suspects = self._first_to_fail(subsystem, steps)
                    names = tuple(dict.fromkeys(step.name for step in suspects))
                    return Culprit(subsystem, names, self._guilty(_patterns_of(suspects)))
                if not off.failed:
                    self.unsettled.append(subsystem)
        return None

    def _first_to_fail(self, subsystem: str, steps: Sequence[_Taken]) -> Sequence[_Taken]:
        # The answer at n is for the run in which the first n steps are on.
        answers: list[Answer | None] = [Answer.ABSENT, *[None] * (len(steps) - 1), Answer.PRESENT]
        # Two runs can confirm a good guess, where halving takes five or more.
        busy = [index for index, step in enumerate(steps) if step.patterns]
        guesses = [busy[-1], busy[-1] + 1] if busy else []
        # If compilation raised, it most likely did so in its last step.
        if self._inquiry.failure.wrappers and self._steps[-1] is steps[-1]:
            guesses.insert(0, len(steps) - 1)
        while (count := _next(answers, guesses)) is not None:
            change = f"with {count} of {len(steps)} {subsystem}"
            answers[count] = self._attempt(change, subsystem, count).answer
        edge = search.edges(answers)[0]
        return steps[edge.before : edge.after]

    def _among_all_patterns(self) -> Culprit | None:
        """Tries the patterns themselves, since the bisector cannot turn off all of their passes."""
        patterns = _patterns_of(self._steps)
        if len(patterns) > 1 and self._leave_out(patterns).failed:
            return None
        guilty = self._guilty(patterns)
        return Culprit("pattern_matcher", (), guilty) if guilty else None

    def _among_repeated_passes(self) -> Culprit | None:
        """Tries each pass that runs at two stages, which does its harm at whichever is left on."""
        stages: dict[str, list[str]] = defaultdict(list)
        for stage, name in dict.fromkeys((step.subsystem, step.name) for step in self._steps):
            if stage in _PASSES and not name.startswith("pass_pattern"):  # those only share a name
                stages[name].append(stage)
        guilty = self._guilty([name for name in stages if len(stages[name]) > 1])
        return Culprit(", ".join(stages[guilty]), (guilty,)) if guilty else None

    def _guilty(self, names: Sequence[str]) -> str:
        return next((name for name in names if self._leave_out([name]).cured), "")

    def _leave_out(self, names: Sequence[str]) -> Experiment:
        """Leaves these out, with any pattern that takes their place, as one for attention will."""
        experiment = self._attempt(f"without {', '.join(names)}", without=names)
        known = {*names, *_patterns_of(self._steps)}
        stand_ins = [
            name for name in _patterns_of(_steps_of(experiment.trace)) if name not in known
        ]
        return (
            self._leave_out([*names, *stand_ins]) if experiment.failed and stand_ins else experiment
        )


def _patterns_of(steps: Sequence[_Taken]) -> list[str]:
    """Returns the patterns that these steps applied, the latest first."""
    return list(dict.fromkeys(name for step in steps[::-1] for name in step.patterns[::-1]))


def _next(answers: search.Answers, guesses: Sequence[int]) -> int | None:
    if answers.count(Answer.UNTESTABLE) >= search.PATIENCE:
        return None
    edge = search.edges(answers)[0]
    open_guesses = (g for g in guesses if edge.before < g < edge.after and answers[g] is None)
    return next(open_guesses, None) or search.next_build(answers)
