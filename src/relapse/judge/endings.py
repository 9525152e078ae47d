"""What the exceptions and exits of an eager and a compiled run amount to."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from relapse.judge.unreached import unreached
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.rejections import is_broken_program, rejects_alike
from relapse.model.trace import RESULT, Call, Tested, Trace

_CRASHES = ("signal", "hang", "timeout")


class Found(NamedTuple):
    failure: Failure
    reason: str


@dataclass
class Endings:
    failures: list[Found] = field(default_factory=list)  # that eager does not have, gravest first
    doubts: list[Outcome] = field(default_factory=list)  # why agreement would not be enough
    rejections: list[Call] = field(default_factory=list)  # of the same input, on both sides
    notes: list[str] = field(default_factory=list)


def weigh(program: Program, eager: Trace, compiled: Trace, limit: float | None) -> Endings:
    endings = Endings()
    for call in compiled.all(Call):
        _weigh_call(program, eager, compiled, call, endings)
    # A repro's signature speaks of its result.
    endings.failures.sort(key=lambda found: found.failure.where != "result")

    in_eager = {tested.test for tested in eager.all(Tested)}
    for test, failure in ((tested.test, tested.failure) for tested in compiled.all(Tested)):
        if test in in_eager:
            endings.notes.append(f"{test} fails in eager too, so it was compared only that far")
        else:
            endings.failures.append(
                Found(replace(failure, place=test), f"{test} fails with {failure}")
            )
    _weigh_exit(program, eager, compiled, limit, endings)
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
        into.failures.append(Found(missing, str(missing)))
    elif expected is None:
        if reference or not (eager.failure or eager.was_stopped or raised_in(eager)):
            into.failures.append(Found(failure, _raises(call, failure)))
        else:
            reason = f"{_raises(call, failure)}, and the eager run never made that call"
            into.doubts.append(Outcome(State.EAGER_FAILS, reason, eager.failure or failure))
    elif is_broken_program(expected) and not program.eager_raises:
        into.doubts.append(
            Outcome(State.EAGER_FAILS, f"it fails in eager too: {expected}", expected)
        )
    elif alike := rejects_alike(expected, failure):
        into.rejections.append(call)
    elif alike is False:
        reason = (
            f"{_raises(call, failure)}, which is no rejection of what eager rejects: {expected}"
        )
        into.failures.append(Found(failure, reason))
    else:
        reason = f"{_raises(call, failure)}, which may or may not be what eager means by {expected}"
        into.doubts.append(Outcome(State.UNPROVEN, reason, failure))


def _raises(call: Call, failure: Failure) -> str:
    return str(failure) if call.kind == "result" else f"{call.label} raises {failure}"


def _weigh_exit(
    program: Program, eager: Trace, compiled: Trace, limit: float | None, into: Endings
) -> None:
    own, expected = compiled.failure, None if eager.was_cut_short else eager.failure
    if compiled.was_cut_short and not _hangs(eager, compiled, limit):
        into.notes.append("it outlasted the time limit, and was judged on what ran")
        own = None
    elif eager.was_cut_short or compiled.was_stopped:
        calls = sum(call.kind == "call" for call in compiled.all(Call))
        why = ", as far as the eager run got within the time limit" * eager.was_cut_short
        into.notes.append(f"it was stopped after {calls} compiled calls{why}")

    if own and any(call.raised and own.is_same_bug(call.raised) for call in compiled.all(Call)):
        pass  # it has been weighed, as that call's
    elif own and (not expected or (own.kind in _CRASHES and not own.is_same_bug(expected))):
        into.failures.append(Found(own, f"the program fails with {own}"))
    elif expected and own and not expected.is_same_bug(own):
        reason = f"it fails in eager too: {expected} (compiled: {own})"
        into.doubts.append(Outcome(State.EAGER_FAILS, reason, expected))
    if not expected:
        return

    reason = f"it fails in eager too: {expected}"
    if own and (lines := unreached(program.entry.path, eager, expected)):
        into.doubts.insert(
            0, Outcome(State.EAGER_FAILS, f"{reason.rstrip('.')}. {lines}", expected)
        )
    elif (
        own
        and not program.eager_raises
        and (is_broken_program(expected) or expected.kind in _CRASHES)
    ):
        into.doubts.append(Outcome(State.EAGER_FAILS, reason, expected))
    elif not into.rejections:
        side = "both runs end" if own else "the eager run ends"
        into.notes.append(f"{side} with {expected}, so the compiled calls decided")


def _hangs(eager: Trace, compiled: Trace, limit: float | None) -> bool:
    """As opposed to being a long job: eager got through, and this run got nowhere for long."""
    theirs, ours = eager.all(Call), compiled.all(Call)
    if eager.was_cut_short:
        return False
    if RESULT in eager.calls or len(ours) > len(theirs) or not theirs:
        return True
    stuck = compiled.ended_at - (ours[-1].at if ours else compiled.started_at)
    in_eager = theirs[-1].at - theirs[0].at + theirs[0].seconds
    return stuck > max(10 * in_eager, (limit or 0) / 3)
