"""Writes an outcome as lines for a terminal or a log."""

from collections.abc import Iterator, Sequence

from relapse.model.failure import Failure
from relapse.model.outcome import Outcome
from relapse.workflows.ranking.similar import Resemblance
from relapse.workflows.shared.costs import cost_lines

_LAST_LINES = 20


def finding(headline: str, failure: Failure | None) -> Iterator[str]:
    yield headline
    if failure and failure.location:
        yield f"where: {failure.location}"


def lines(outcome: Outcome, similar: Sequence[Resemblance] = ()) -> Iterator[str]:
    yield from finding(f"{outcome.word}: {outcome.reason}", outcome.failure)
    for case in (resemblance.case for resemblance in similar):
        yield f"resembles: {case.name}: {case.title} {case.link}".rstrip()
    for other in outcome.other_tests:
        # A mismatch's own words name its call, and so its test.
        said = other if other.kind == "mismatch" else f"{other.test} fails with {other}"
        yield from finding(f"also: {said}", other)
    yield f"compared: {outcome.compared}"
    yield from cost_lines(outcome)
    if outcome.tries > 1:
        yield f"tries: {outcome.tries}"
    yield from (f"note: {note}" for note in outcome.notes)


def details(outcome: Outcome) -> Iterator[str]:
    """Yields what follows the answer: the frames that matter, or else the program's last words."""
    if outcome.failure and outcome.failure.kind != "cost":
        last_words = outcome.trace.output[-4000:].strip().splitlines()[-_LAST_LINES:]
        yield from filter(None, [outcome.failure.excerpt or "\n".join(last_words)])
