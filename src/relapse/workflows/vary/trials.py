"""Tries a neighbour. A failure counts only once every innocent explanation has been ruled out."""

import re
from dataclasses import dataclass, replace

from relapse.judge.bench import Bench
from relapse.judge.bug import Across, Bug
from relapse.judge.pool import Pool
from relapse.judge.runs import Runs
from relapse.judge.traces import DisturbedRun
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.parsing import parse
from relapse.model.program import Program
from relapse.model.rejections import is_refusal
from relapse.model.trace import Call, Trace, Undefined
from relapse.observe.tasks import Disturbance
from relapse.source import deleting, preparing, syntax
from relapse.source.candidate import Candidate, Edit
from relapse.workflows.minimize.surveying import survey
from relapse.workflows.vary.neighbours import Compiles, Neighbour, changes_of
from relapse.workflows.vary.scripts import script_of
from relapse.workflows.vary.variations.variation import Variation

# This run is eager's once more, with uninitialised memory marked and each operator vetted.
_VETTING = Disturbance(
    seed=1,
    rounding=False,
    redraw=False,
    mode="relapse.workflows.vary.in_child.definedness:writing_down",
)
_ROUNDING_LIKE_EAGER = {"torch._inductor.config.emulate_precision_casts": True}
_RECOMPILES = re.compile(r"[Rr]ecompile")


@dataclass(frozen=True)
class Trial:
    """Holds how a neighbour fared.

    BUG is the target's own bug, and FAILS any other. EAGER_FAILS is no valid program.
    """

    neighbour: Neighbour
    outcome: Outcome
    script: str = ""  # of one that fails
    stands_alone: bool = False  # that script was seen to fail with no help from Relapse
    excused: Failure | None = None  # what it ended in, where that alone proves no bug
    rounds_otherwise: bool = False  # it agrees with eager once it rounds where eager does

    @property
    def failed(self) -> bool:
        return self.outcome.state in (State.BUG, State.FAILS)

    @property
    def compared(self) -> bool:
        return self.failed or self.outcome.state is State.PASSES

    def outcome_after(self, before: Outcome) -> Outcome:
        """Says how it ended after a change, given that it was compared `before` the change.

        A search excuses a hang or a refusal, since the program may be to blame. Here it is not,
        since it ran before the change.
        """
        if self.compared:
            return self.outcome
        if self.rounds_otherwise:
            return replace(self.outcome, state=State.PASSES)
        if failure := self.excused:
            declined = is_refusal(failure) and before.state is State.PASSES
            if declined or failure.kind in ("timeout", "hang"):
                return Outcome(State.FAILS, str(failure), failure)
        return replace(self.outcome, state=State.VOID)

    def __str__(self) -> str:
        said = "passes" if self.outcome.state is State.PASSES else self.outcome.summary[:120]
        return f"{self.neighbour.words}: {'FAILS with ' if self.failed else ''}{said}"


@dataclass(frozen=True)
class Origin:
    """Holds a program whose neighbours are to be tried, with what its own runs showed."""

    itself: Neighbour
    surveyed: Candidate
    compiles: Compiles
    failure: Failure | None = None  # its own, on this build
    excused: frozenset[str] = frozenset()  # undefined behaviour that upstream took for a bug

    @classmethod
    def of(cls, itself: Neighbour, bench: Bench, failure: Failure | None = None) -> "Origin":
        program, surveyed = itself.program, survey(bench, itself.program, itself.source)
        if not program.variant:
            # Its checks were written for its own values, and Relapse compares each call anyway.
            edits = [*deleting.delete_checks(surveyed), *deleting.delete_chatter(surveyed)]
            edits = [edit for edit in edits if _is_in_use(surveyed, edit)]
            edits += preparing.call_compile_by_name(surveyed)
            bare = replace(itself, source=Variation("", "", edits).applied_to(surveyed) or "")
            works = edits and bare.source and not bench.eager(program, bare.source).failure
            if works and not (failure and not bench.judge(program, bare.source).failure):
                itself, surveyed = bare, survey(bench, program, bare.source)
        with bench.runs(program, itself.source) as runs:
            excused = runs.make(DisturbedRun(_VETTING)).all(Undefined) if program.variant else []
        compiles = runs.eager.compile_options
        return cls(itself, surveyed, compiles, failure, frozenset(one.what for one in excused))

    @property
    def bug(self) -> Bug:
        return Bug(self.failure, Across.NEIGHBOURS, signatures=self.itself.program.signatures or ())

    def neighbours(self, pool: Pool) -> list[Neighbour]:
        changes = changes_of(self.itself, self.surveyed, self.compiles, pool.machine)
        found = filter(None, (self.itself.changed(change, self.surveyed) for change in changes))
        distinct: dict[object, Neighbour] = {}
        for neighbour in found:
            distinct.setdefault((neighbour.source, repr(neighbour.program.settings)), neighbour)
        return list(distinct.values())

    def attempt(self, neighbour: Neighbour, bench: Bench, *, script: bool = True) -> Trial:
        """Tries a neighbour and, with `script`, writes one that fails as a standalone script."""
        trial = self._trial(neighbour, bench)
        if script and trial.failed and trial.outcome.failure:
            return Trial(neighbour, trial.outcome, *script_of(neighbour, trial.outcome, bench))
        return trial

    def judge(self, neighbour: Neighbour, bench: Bench) -> Outcome:
        return self._trial(neighbour, bench).outcome

    def _trial(self, neighbour: Neighbour, bench: Bench) -> Trial:
        program = replace(neighbour.program.unconditional(self.failure), signatures=None)
        try:
            with bench.runs(program, neighbour.source) as runs:
                reason = self._why_invalid(runs)
            if reason:
                return Trial(neighbour, Outcome(State.EAGER_FAILS, reason))
        except RelapseError as error:  # it may be too strange to record
            return Trial(neighbour, Outcome(State.VOID, str(error)))
        outcome = bench.judge(program, neighbour.source)
        failure = outcome.failure
        if outcome.state is State.FAILS:
            return Trial(neighbour, replace(outcome, state=State.VOID), excused=failure)
        if outcome.state is not State.BUG or not failure:
            return Trial(neighbour, outcome)
        own = self.bug.answer(outcome) is Answer.PRESENT
        if excuse := _excuse(program, outcome, own):
            unproven = Outcome(State.UNPROVEN, f"{excuse}: {failure}")
            return Trial(neighbour, unproven, excused=failure)
        if excuse := _rounding(program, neighbour, failure, bench):
            unproven = Outcome(State.UNPROVEN, f"{excuse}: {failure}")
            return Trial(neighbour, unproven, rounds_otherwise=True)
        return Trial(neighbour, replace(outcome, state=State.BUG if own else State.FAILS))

    def _why_invalid(self, runs: Runs) -> str:
        eager, program = runs.eager, runs.program
        raised = next(
            filter(None, (*(call.raised for call in eager.all(Call)), eager.failure)), None
        )
        rejection = self.failure and self.failure.rejection
        expected = raised and (
            any(signature.matches(raised) for signature in program.eager_raises or ())
            or (rejection and rejection.is_same_bug(raised, edited=True))
        )
        if raised and not expected:
            return f"eager refuses it: {raised}"
        if program.eager_raises and not raised:
            return "eager accepts it, and the case is about an input that eager refuses"
        again = runs.make(DisturbedRun(_VETTING))
        for undefined in again.all(Undefined):
            if undefined.what not in self.excused:
                return f"its result is undefined: it has {undefined.what}"
        return "eager does not give the same answer twice" if _differs(again) else ""


def _is_in_use(program: Candidate, edit: Edit) -> bool:
    """Says whether eager calls each function that an edit is in, as it does no back end."""
    functions = filter(None, map(program.function_of, edit.swaps))
    return all(program.runs(function.body[0]) for function in functions)


def _differs(trace: Trace, *roles: str) -> bool:
    found = (d for call in trace.all(Call) for d in call.differences if d.is_beyond_tolerance)
    return any(not roles or difference.role in roles for difference in found)


def _excuse(program: Program, outcome: Outcome, own: bool) -> str:
    """Says why a neighbour's failure proves no bug, or gives "" if there is no such reason."""
    failure = outcome.failure
    assert failure
    if failure.kind == "timeout":
        return "it ran out of time"
    if failure.kind == "claim" or _RECOMPILES.search(f"{failure.name} {failure.headline}"):
        return "another program may rightly be compiled in another way"
    if program.settings.route:  # an exported program keeps none of Python's side effects
        wrong = failure.name != "aliasing" and _differs(outcome.trace, "output", "input")
        return "" if wrong and failure.kind == "mismatch" else "torch.export does not promise it"
    return "the compiler declines it" if is_refusal(failure) and not own else ""


def _rounding(program: Program, neighbour: Neighbour, failure: Failure, bench: Bench) -> str:
    """Excuses a difference that comes of fused code keeping more bits of a half-precision value."""
    if failure.name != "value" or not syntax.mentions_half_precision(parse(neighbour.source)):
        return ""
    settings = replace(program.settings, config=_ROUNDING_LIKE_EAGER)
    passes = bench.judge(program.under(settings), neighbour.source).state is State.PASSES
    return "it agrees once it rounds where eager does" if passes else ""
