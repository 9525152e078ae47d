"""This module words the notes of an answer, which say what was left out of the comparison."""

from collections.abc import Iterator, Sequence

from relapse.judge.accounting import Bookkeeping
from relapse.model.account import Standing
from relapse.model.trace import RESULT, Call, Note, Replayed, Trace


def notes_on(books: Bookkeeping) -> Iterator[str]:
    yield from (note.text for note in (*books.eager.all(Note), *books.compiled.all(Note)))
    calls, replays = books.compiled.all(Call), (books.lockstep or Trace()).all(Replayed)
    zeros = [
        f"{call.label}, {difference}"
        for call in calls
        for difference in call.differences
        if difference.aspect == "signed_zero" and not difference.distance
    ]
    if zeros:
        yield f"the sign of zero counts under --signed-zeros: {zeros[0]}"
    if aside := [suspect.name for suspect in books.sorted.set_aside]:
        note = f"what moves with rounding, random numbers or time was set aside: {_some(aside)}"
        is_replayed = any(not one.skipped for one in replays)
        yield f"{note}; the graphs were compared in lockstep instead" if is_replayed else note
    labels = books.eager.calls.keys() | books.compiled.calls.keys()
    for standing, lead in (
        (Standing.UNSAMPLED, "not every call was compared"),
        (Standing.IN_EAGER, "some calls ran in eager, and do not count as compared"),
        (Standing.LEFT_OUT, "some calls do not count as compared"),
    ):
        if standing is Standing.UNSAMPLED and any(one.failure for one in replays):
            continue  # the run in lockstep ends at its first fault
        if left := [one for one in books.account.having(standing) if one.subject in labels]:
            yield f"{lead}: {_some([f'{one.subject} ({one.why})' for one in left])}"
    if RESULT in books.eager.calls and (unread := [one for c in calls for one in c.unread]):
        yield f"the repro's result stands for a value that could not be read: {_some(unread)}"
    yield from graph_notes(replays)


def _some(names: Sequence[str]) -> str:
    return f"{names[0]} and {len(names) - 1:,} more" if names[1:] else names[0]


def graph_notes(replays: Sequence[Replayed]) -> Iterator[str]:
    for one in replays:
        graph = (
            f"graph {one.graph}, of {one.call.owner},"
            if one.call.function
            else f"graph {one.graph}"
        )
        if one.call.kind == "graph":
            graph = one.call.owner
        if one.skipped:
            yield f"{graph} was not compared in lockstep: {one.skipped}"
        elif one.without_float64:
            yield f"{graph} was judged against eager alone, without float64: {one.without_float64}"
        if one.saved:
            yield f"wrote {one.saved[0]}, with {one.on_saving}"
        elif one.on_saving:
            yield f"{graph} was not saved: {one.on_saving}"
        for file in one.saved[1:]:
            yield f"wrote {file}, which holds your weights and data: think before you share it"
