"""This module says what the exceptions and exits of an eager and a compiled run amount to."""

import itertools
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from relapse.judge.options import Options
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.rejections import is_broken_program, rejects_alike
from relapse.model.trace import RESULT, Call, StoppedShort, Tested, Trace

_CRASHES = ("signal", "hang", "timeout")


class CompiledFailure(NamedTuple):
    """This is a failure of the compiled run, with the words that report it."""

    failure: Failure
    reason: str
    call: Call | None = None  # the call that raised it, or that failed to raise


@dataclass
class Endings:
    """This holds what the exceptions and exits of two runs amount to."""

    failures: list[CompiledFailure] = field(
        default_factory=list
    )  # that eager does not have, gravest first
    accepted: list[CompiledFailure] = field(
        default_factory=list
    )  # diagnostics that the case takes as a fix
    ends_as_accepted: bool = False  # one of those ended the program
    doubts: list[Outcome] = field(default_factory=list)  # why agreement would not be enough
    rejections: list[Call] = field(default_factory=list)  # of the same input, on both sides
    notes: list[str] = field(default_factory=list)

    def agrees_on(self, call: Call) -> bool:
        """Says whether the call raised, and was right to."""
        right = (*self.rejections, *(found.call for found in self.accepted)) if call.raised else ()
        return any(other is call for other in right)

    def has_failed(self, call: Call) -> bool:
        return any(found.call is call for found in self.failures)


def weigh(program: Program, options: Options, eager: Trace, compiled: Trace) -> Endings:
    """Compares how each call, each test and the whole program ended in the two runs."""
    endings = Endings()
    # An export's own guard is no bug, unless it is the very failure that was asked about.
    is_named = bool(program.signatures or options.match)
    refusals = [
        call.raised
        for call in compiled.all(Call)
        if call.raised and call.incomparable
        if not (is_named and options.counts(program, call.raised))
    ]
    for call in compiled.all(Call):
        if not (call.raised and any(map(call.raised.is_same_bug, refusals))):
            _weigh_call(program, eager, compiled, call, endings)
    # A repro's signature speaks of its result.
    endings.failures.sort(key=lambda found: found.failure.roles != ("result",))

    in_eager = {tested.test for tested in eager.all(Tested)}
    for test, failure in ((tested.test, tested.failure) for tested in compiled.all(Tested)):
        if test in in_eager:
            endings.notes.append(f"{test} fails in eager too, so it was compared only that far")
        elif not any(map(failure.is_same_bug, refusals)):
            reason = f"{test} fails with {failure}"
            endings.failures.append(CompiledFailure(replace(failure, place=test), reason))
    _weigh_time(eager, compiled, options.limit, endings)
    _weigh_exit(program, eager, compiled, endings)

    def is_accepted(failure: Failure | None) -> bool:
        return bool(failure and any(fix.matches(failure) for fix in program.accepts))

    endings.accepted = [found for found in endings.failures if is_accepted(found.failure)]
    endings.failures = [found for found in endings.failures if not is_accepted(found.failure)]
    endings.ends_as_accepted = bool(endings.accepted) and is_accepted(compiled.failure)
    return endings


def _weigh_call(program: Program, eager: Trace, compiled: Trace, call: Call, into: Endings) -> None:
    def raised_in(trace: Trace) -> Failure | None:
        return next((c.raised for c in trace.all(Call) if c.raised and c.owner == call.owner), None)

    reference = eager.calls.get(call.label)
    expected, failure = reference.raised if reference else None, call.raised
    if not (expected or failure):
        return
    if call.concurrent:  # the same work may have another number
        expected, failure = raised_in(eager), failure or raised_in(compiled)

    if failure is None:
        assert expected
        lead, role = ("", "result") if call.kind == "result" else (f"{call.label}: ", "output")
        message = f"{lead}eager raises {expected}; compiled returns"
        missing = Failure("mismatch", "raises", message, role, expected=str(expected))
        missing = call.blamed_for(replace(missing, frames=expected.frames, rejection=expected))
        missing = replace(missing, site=expected.site)
        into.failures.append(CompiledFailure(missing, str(missing), call))
    elif expected is None:
        if reference or not (eager.failure or eager.was_stopped or raised_in(eager)):
            into.failures.append(CompiledFailure(failure, _raises(call, failure), call))
        else:
            reason = f"{_raises(call, failure)}, and the eager run never made that call"
            into.doubts.append(Outcome(State.EAGER_FAILS, reason, eager.failure or failure))
    elif is_broken_program(expected) and not program.eager_raises:
        reason = f"it fails in eager too: {expected}"
        into.doubts.append(Outcome(State.EAGER_FAILS, reason, expected))
    elif alike := rejects_alike(expected, failure):
        into.rejections.append(call)
    elif alike is False:
        reason = f"{_raises(call, failure)}, while eager rejects its input for another reason"
        into.failures.append(CompiledFailure(failure, f"{reason}: {expected}", call))
    else:
        reason = f"{_raises(call, failure)}, and it is unclear whether eager's error means the same"
        into.doubts.append(Outcome(State.UNPROVEN, f"{reason}: {expected}", failure))


def _raises(call: Call, failure: Failure) -> str:
    return str(failure) if call.kind == "result" else f"{call.label} raises {failure}"


def _weigh_time(eager: Trace, compiled: Trace, limit: float | None, into: Endings) -> None:
    """Decides whether a time limit that was met is a hang, a doubt or a note.

    It is only a note if it cuts a long job that both runs were getting on with.
    """
    made = sum(call.kind == "call" for call in compiled.all(Call))
    if compiled.was_cut_short:
        assert compiled.failure
        is_stuck = _is_stuck(eager, compiled, limit)
        if is_stuck and not eager.was_cut_short:
            into.failures.append(
                CompiledFailure(compiled.failure, f"the program fails with {compiled.failure}")
            )
        elif made and (is_stuck or not eager.was_cut_short):
            reason = (
                f"the compiled run outlasted the time limit after {made} calls, well short of the "
                "eager run; raise --timeout, or give --calls"
            )
            into.doubts.append(Outcome(State.UNPROVEN, reason))
        else:
            into.notes.append("it outlasted the time limit, and was judged on what ran")
    elif eager.was_cut_short and not compiled.was_stopped and {*compiled.calls} - {*eager.calls}:
        reason = "the eager run alone outlasted the time limit; raise --timeout, or give --calls"
        into.doubts.append(Outcome(State.UNPROVEN, reason))
    elif eager.was_cut_short:
        reach = "as far as the eager run got within the time limit"
        into.notes.append(f"it was stopped after {made} compiled calls, {reach}")
    elif compiled.was_stopped:
        into.notes.append(f"it was stopped after {made} compiled calls")


def _weigh_exit(program: Program, eager: Trace, compiled: Trace, into: Endings) -> None:
    own, expected = (None if run.was_cut_short else run.failure for run in (compiled, eager))
    if own and any(call.raised and own.is_same_bug(call.raised) for call in compiled.all(Call)):
        pass  # it has been weighed, as that call's
    elif own and (not expected or (own.kind in _CRASHES and not own.is_same_bug(expected))):
        into.failures.append(CompiledFailure(own, f"the program fails with {own}"))
    elif expected and own and not expected.is_same_bug(own):
        reason = f"it fails in eager too: {expected} (compiled: {own})"
        into.doubts.append(Outcome(State.EAGER_FAILS, reason, expected))
    if not expected:
        return

    reason = f"it fails in eager too: {expected}"
    if own and (short := eager.all(StoppedShort)):
        reason = f"{reason.rstrip('.')}. {short[0].where}"
        into.doubts.insert(0, Outcome(State.EAGER_FAILS, reason, expected))
    elif program.eager_raises:
        pass
    elif expected.kind in _CRASHES or (is_broken_program(expected) if own else eager.death):
        into.doubts.append(Outcome(State.EAGER_FAILS, reason, expected))
    elif not into.rejections:
        side = "both runs end" if own else "the eager run ends"
        into.notes.append(f"{side} with {expected}, so the compiled calls decided")


def _is_stuck(eager: Trace, compiled: Trace, limit: float | None) -> bool:
    """Tells a hang from a long job: this run got nowhere for far longer than eager ever took."""
    theirs, ours = eager.all(Call), compiled.all(Call)
    if not eager.was_cut_short and (RESULT in eager.calls or len(ours) > len(theirs) or not theirs):
        return True
    stuck = compiled.ended_at - (ours[-1].at if ours else compiled.started_at)
    if eager.was_cut_short:  # it is endless, so only its longest wait for a call is a measure
        ends = [eager.started_at, *(call.at for call in theirs), eager.ended_at]
        in_eager = max(later - earlier for earlier, later in itertools.pairwise(ends))
    else:
        in_eager = theirs[-1].at - theirs[0].at + theirs[0].seconds
    return stuck > max((2 if eager.was_cut_short else 10) * in_eager, (limit or 0) / 3)
