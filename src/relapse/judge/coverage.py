"""Was every compiled function compared at least once, how much was, and what was left out?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from relapse.judge.noise import Suspect
from relapse.model.outcome import Coverage
from relapse.model.program import Program
from relapse.model.trace import Call, Note, Replayed, Trace, Traced

_CLOSE_CALL = 0.25  # of a tolerance; a fault deep inside a model may show no more than this


def unproven(program: Program, compiled: Trace) -> str:
    """Why this run does not show that the compiler was at work on all that it was given."""
    traced = compiled.all(Traced)
    if hidden := next((one for one in traced if one.suppressed), None):
        name = hidden.function.function
        return (
            f"Dynamo's suppress_errors hid a failure, and left {name} to eager: {hidden.suppressed}"
        )
    observed = {one.function for one in traced if one.observed}
    if stray := next((one.function for one in traced if one.function not in observed), None):
        return (
            f"{stray.function} ({stray.file}) was compiled where Relapse cannot step in, so it was "
            "never compared; --match judges a program by its failure alone"
        )
    calls = compiled.all(Call)
    if compiled.graphs or any(call.rejected_in_tracing for call in calls):
        return ""
    if program.graphless and any(call.kind == "call" for call in calls):
        return "" if compiled.end.compiler_is_on else "it passed, but the compiler was off"
    if compiled.was_cut_short:
        return "no compiled call ended within the time limit; raise --timeout"
    advice = "; --match judges it by its failure alone" * (program.signatures is None)
    return f"it compiled nothing: torch.compile made no graph{advice}"


def is_in_doubt(compiled: Trace, set_aside: Sequence[Suspect], *, tolerant: bool) -> bool:
    """Is there something that only lockstep can settle? Not what a given tolerance allows."""
    calls = compiled.all(Call)
    close = any(d.distance > _CLOSE_CALL for call in calls for d in call.differences)
    unsettled = _never_compared(compiled, ()) or any(call.unread for call in calls)
    return bool(set_aside or unsettled or (close and not tolerant))


def _never_compared(compiled: Trace, set_aside: Sequence[Suspect]) -> dict[str, str]:
    """The functions with no call whose every result was compared, each with one reason."""
    # A plain value that a call can reach, such as a timer, is no result of its.
    noisy = {
        c.label: d for c, d in reversed(set_aside) if d.size or d.role not in ("input", "state")
    }
    reasons: dict[str, list[str]] = defaultdict(list)
    for call in (call for call in compiled.all(Call) if call.kind != "result"):
        if call.raised:
            why = ""  # its exception is its result, and that has been weighed
        elif not call.compared:
            why = "the eager run has no such call"
        elif call.label in noisy:
            why = f"{''.join(noisy[call.label].item)} varies between eager runs"
        else:
            why = next(iter(call.unread), "")
        reasons[call.owner].append(why)
    return {owner: whys[0] for owner, whys in reasons.items() if all(whys)}


def left_out(compiled: Trace, set_aside: Sequence[Suspect], lockstep: Trace) -> str:
    """Names a compiled function whose results neither comparison got at, and why."""
    replays, finished = (
        lockstep.all(Replayed),
        {c.owner for c in lockstep.all(Call) if not c.raised},
    )
    done = {(one.graph, one.call.owner) for one in replays if not one.skipped}
    skipped = [one for one in replays if (one.graph, one.call.owner) not in done]
    for owner, why in _never_compared(compiled, set_aside).items():
        # A backward pass runs the graphs of any function.
        own = [
            one for one in skipped if one.call.owner == owner or owner.startswith("the backward")
        ]
        if own:
            refusal = f"its graph cannot be replayed: {own[0].skipped}"
            return f"{owner} was never compared: {why}, and {refusal}"
        if owner not in finished and not any(owner == one.call.owner for one in replays):
            ending = f": {lockstep.failure}" if lockstep.failure else ""
            return f"{owner} was never compared: {why}, and the run in lockstep ended early{ending}"
    return ""


def amount(compiled: Trace, set_aside: Sequence[Suspect], lockstep: Trace) -> Coverage:
    calls = [call for call in compiled.all(Call) if call.compared or call.raised or call.graphs]
    replays = [one for one in lockstep.all(Replayed) if not one.skipped]
    labels = {
        call.label for call in (*calls, *(one.call for one in replays)) if call.kind != "result"
    }
    values = sum(one.values for one in (*calls, *replays)) - len(set_aside)  # type: ignore[attr-defined]
    return Coverage(compiled.graphs, len(labels), max(values, 0), len(replays))


def notes(
    eager: Trace, compiled: Trace, set_aside: Sequence[Suspect], lockstep: Trace
) -> Iterator[str]:
    yield from (note.text for note in (*eager.all(Note), *compiled.all(Note)))
    calls, replays = compiled.all(Call), lockstep.all(Replayed)
    if zeros := [
        (c, d) for c in calls for d in c.differences if d.aspect == "signed_zero" and not d.distance
    ]:
        call, difference = zeros[0]
        yield f"the sign of zero counts under --signed-zeros: {call.label}, {difference}"
    if set_aside:
        (call, difference), more = set_aside[0], len(set_aside) - 1
        named = f"{call.label}, {''.join(difference.item)}" + f" and {more:,} more" * bool(more)
        instead = "; the graphs were compared in lockstep instead" * any(
            not r.skipped for r in replays
        )
        yield f"what moves with rounding, random numbers or time was set aside: {named}{instead}"
    if unread := [f"{call.label}, {what}" for call in calls for what in call.unread]:
        yield f"{unread[0]}, which was not read" + f", like {len(unread) - 1} more" * bool(
            unread[1:]
        )
    yield from graph_notes(replays)


def graph_notes(replays: Sequence[Replayed]) -> Iterator[str]:
    for one in replays:
        graph = f"graph {one.graph}" + f", of {one.call.owner}," * bool(one.call.function)
        if one.skipped:
            yield f"{graph} was not compared in lockstep: {one.skipped}"
        elif one.without_float64:
            yield f"{graph} was judged against eager alone, without float64: {one.without_float64}"
        for file in one.saved[:1]:
            yield f"wrote {file}"
        for file in one.saved[1:]:
            yield f"wrote {file}, which holds your weights and data: think before you share it"
