"""Reports what the neighbours of a program did, as Markdown and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from relapse.model.outcome import State
from relapse.workflows.shared import markup
from relapse.workflows.vary.neighbourhoods import Neighbourhood
from relapse.workflows.vary.trials import Trial

_TALLY = {
    State.PASSES: "passed",
    State.BUG: "failed",
    State.FAILS: "failed",
    State.EAGER_FAILS: "not valid",
}
_MOST_NAMED = 4  # changes of one kind, in a bug's extent


def neighbours(extent: Neighbourhood) -> list[dict[str, Any]]:
    return [_described(extent, trial) for trial in extent.trials]


def _described(extent: Neighbourhood, trial: Trial) -> dict[str, Any]:
    return {
        "target": extent.program.label,
        "kind": trial.neighbour.changes[-1].kind,
        "change": trial.neighbour.words,
        "answer": "fails" if trial.failed else "passes" if trial.compared else "not compared",
        "reason": trial.outcome.summary,
    }


def document(extents: Sequence[Neighbourhood], files: Mapping[str, Path]) -> dict[str, Any]:
    return {
        "targets": [
            {
                "target": one.program.label,
                "answer": one.outcome.answer.value,
                "reason": one.outcome.reason,
                "untried": one.untried,
            }
            for one in extents
        ],
        "findings": [
            {
                **_described(one, trial),
                "failure": trial.outcome.failure,
                "same_bug": trial.outcome.state is State.BUG,
                "target_passes": one.outcome.state is State.PASSES,
                "script": trial.script,
                "stands_alone": trial.stands_alone,
                "file": str(files[trial.script]),
            }
            for one in extents
            for trial in one.findings
        ],
        "neighbours": [described for one in extents for described in neighbours(one)],
    }


def markdown(extents: Sequence[Neighbourhood], files: Mapping[str, Path]) -> str:
    return "\n\n".join("\n".join(_section(extent, files)) for extent in extents)


def _section(extent: Neighbourhood, files: Mapping[str, Path]) -> Iterator[str]:
    yield f"## {markup.code(extent.program.label)}\n"
    if not extent.origin:
        yield f"It could not be judged, and was not varied: {markup.code(extent.outcome.reason)}"
        return
    passes = extent.outcome.state is State.PASSES
    yield "It passes." if passes else f"It fails: {markup.code(extent.outcome.summary)}"
    yield tally(extent)
    if not passes:
        yield from ("", *what_matters(extent))
    if extent.findings:
        rows = (
            (markup.prose(trial.neighbour.words), _failure(trial), _script(trial, files))
            for trial in extent.findings
        )
        yield from ("", *markup.table(("Change", "Failure", "Script"), rows))


def tally(extent: Neighbourhood) -> str:
    counts = Counter(_TALLY.get(t.outcome.state, "not compared") for t in extent.trials)
    parts = ", ".join(f"{count} {words}" for words, count in counts.most_common()) or "none"
    untried = f" A larger --budget would try {extent.untried} more." if extent.untried else ""
    return f"Neighbours: {parts}.{untried}"


def what_matters(extent: Neighbourhood) -> Iterator[str]:
    """Lists the changes that end the bug, and those that it survives."""
    for state, heading in ((State.PASSES, "It goes away with"), (State.BUG, "It stays with")):
        by_kind = defaultdict(list)
        for trial in (trial for trial in extent.trials if trial.outcome.state is state):
            by_kind[trial.neighbour.changes[-1].kind].append(markup.prose(trial.neighbour.words))
        if by_kind:
            yield f"- **{heading}:**"
        for words in by_kind.values():
            more = f"; and {len(words) - _MOST_NAMED} more" if len(words) > _MOST_NAMED else ""
            yield f"  - {'; '.join(words[:_MOST_NAMED])}{more}"


def _failure(trial: Trial) -> str:
    is_another = trial.outcome.state is State.FAILS and trial.neighbour.program.variant
    return markup.code(trial.outcome.summary[:160]) + (
        " (unlike the target's)" if is_another else ""
    )


def _script(trial: Trial, files: Mapping[str, Path]) -> str:
    needs = "" if trial.stands_alone else " (for `relapse check`)"
    return markup.code(str(files[trial.script])) + needs
