"""This module decides what a watched program amounts to, of which only the graphs are seen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from relapse.judge.decision import concluded
from relapse.judge.notes import graph_notes
from relapse.model.account import NEVER_COMPARED, Account, Posting, Standing
from relapse.model.costs.counts import Uncounted
from relapse.model.outcome import Coverage, Outcome, State
from relapse.model.text import counted
from relapse.model.trace import BrokenHook, Graph, Note, Replayed, Trace, Unseen

_BLIND_SPOT = "watch sees graphs alone, not tracing or guards; `relapse check` sees those too"
_UNCOUNTED = Trace((Uncounted("watch does not follow Dynamo. `relapse check` counts them"),))


def outcome_of(trace: Trace, calls: int, *, every_call: bool) -> Outcome:
    """Adds up the replays of a program whose graphs were called `calls` times in all."""
    replays = trace.all(Replayed)
    done = [one for one in replays if not one.skipped]
    left_out = max(calls - len(done), 0)
    postings = list(_postings(trace, done))
    if every_call and left_out:
        why = f"of {counted(calls, 'call')} could not be compared"
        postings.append(Posting(f"{left_out:,}", Standing.UNPROVEN, why))
    share = f"the {len(done):,} compared of {calls:,} calls" if left_out else "every call"
    outcome = concluded(Account(tuple(postings)), f"compiled agrees with eager on {share}")
    for hook in trace.all(BrokenHook):
        outcome = Outcome(State.VOID, hook.reason)
    if failure := next((one.failure for one in done if one.failure), None):
        outcome = Outcome(State.BUG, str(failure), failure)

    count = f"left out {left_out:,} of {counted(calls, 'call')}"
    if calls > len(replays) and not every_call:
        count += "; --every-call, or every_call=True, compares each"
    notes = (
        count,
        *_wrong_calls(done),
        *graph_notes(replays),
        *(note.text for note in trace.all(Note)),
        _BLIND_SPOT,
    )
    graphs = {one.call.ran for one in done}
    coverage = Coverage(len(graphs), len(done), sum(one.values for one in done))
    notes = tuple(dict.fromkeys(notes))
    return replace(outcome, tries=1, notes=notes, compared=coverage, trace=_UNCOUNTED)


def _postings(trace: Trace, done: Sequence[Replayed]) -> Iterator[Posting]:
    for one in done:
        yield Posting(one.call.label, Standing.DIFFERED if one.failure else Standing.AGREED)
    for unseen in trace.all(Unseen):
        yield Posting(unseen.what, Standing.UNPROVEN, f"{unseen.why}, so it was never compared")
    compared = {graph for one in done for graph in one.call.ran}
    refusals = {graph: one.skipped for one in trace.all(Replayed) for graph in one.call.ran}
    for graph in trace.all(Graph):
        if graph.id not in compared:
            why = refusals.get(graph.id, "no replay of its graph was finished")
            yield Posting(graph.call, Standing.UNPROVEN, f"{NEVER_COMPARED} {why}")
    if not trace.all(Graph):
        yield Posting("it", Standing.UNPROVEN, "compiled nothing: no compiled graph ran")


def _wrong_calls(done: Sequence[Replayed]) -> Iterator[str]:
    """Says how many calls of each function were wrong, where there was more than one fault."""
    compared = Counter(one.call.owner for one in done)
    wrong = Counter(one.call.owner for one in done if one.failure)
    for owner, count in wrong.items() if wrong.total() > 1 else ():
        yield f"{owner} was wrong in {count:,} of {counted(compared[owner], 'compared call')}"
