"""Writes an outcome as lines for a terminal or a log."""

from collections.abc import Iterator, Sequence

from relapse.model.outcome import Outcome
from relapse.workflows.ranking.similar import Resemblance
from relapse.workflows.shared.costs import cost_lines


def lines(outcome: Outcome, similar: Sequence[Resemblance] = ()) -> Iterator[str]:
    yield f"{outcome.answer.value}: {outcome.reason}"
    if outcome.failure and outcome.failure.operator:
        yield f"where: {outcome.failure.operator}"
    for case in (resemblance.case for resemblance in similar):
        yield f"resembles: {case.name}: {case.title} {case.link}".rstrip()
    yield f"compared: {outcome.compared}"
    yield from cost_lines(outcome)
    if outcome.tries > 1:
        yield f"tries: {outcome.tries}"
    yield from (f"note: {note}" for note in outcome.notes)
