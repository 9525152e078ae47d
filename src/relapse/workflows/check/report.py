"""Writes an outcome as lines for a terminal or a log."""

from collections.abc import Iterator, Sequence

from relapse.model.failure import Failure
from relapse.model.outcome import Outcome
from relapse.workflows.ranking.similar import Resemblance
from relapse.workflows.shared.costs import cost_lines


def finding(headline: str, failure: Failure | None) -> Iterator[str]:
    yield headline
    if failure and failure.operator:
        yield f"where: {failure.operator}"


def lines(outcome: Outcome, similar: Sequence[Resemblance] = ()) -> Iterator[str]:
    yield from finding(f"{outcome.answer.value}: {outcome.reason}", outcome.failure)
    for case in (resemblance.case for resemblance in similar):
        yield f"resembles: {case.name}: {case.title} {case.link}".rstrip()
    yield f"compared: {outcome.compared}"
    yield from cost_lines(outcome)
    if outcome.tries > 1:
        yield f"tries: {outcome.tries}"
    yield from (f"note: {note}" for note in outcome.notes)
