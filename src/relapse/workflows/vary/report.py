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


def neighbours(neighbourhood: Neighbourhood) -> list[dict[str, Any]]:
    return [_described(neighbourhood, trial) for trial in neighbourhood.trials]


def _described(neighbourhood: Neighbourhood, trial: Trial) -> dict[str, Any]:
    return {
        "target": neighbourhood.program.label,
        "kind": trial.neighbour.changes[-1].kind,
        "change": trial.neighbour.words,
        "answer": "fails" if trial.failed else "passes" if trial.compared else "not compared",
        "reason": trial.outcome.summary,
    }


def document(neighbourhoods: Sequence[Neighbourhood], files: Mapping[str, Path]) -> dict[str, Any]:
    return {
        "targets": [
            {
                "target": one.program.label,
                "answer": one.outcome.answer.value,
                "reason": one.outcome.reason,
                "untried": one.untried,
            }
            for one in neighbourhoods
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
            for one in neighbourhoods
            for trial in one.findings
        ],
        "neighbours": [described for one in neighbourhoods for described in neighbours(one)],
    }


def markdown(neighbourhoods: Sequence[Neighbourhood], files: Mapping[str, Path]) -> str:
    return "\n\n".join(
        "\n".join(_section(neighbourhood, files)) for neighbourhood in neighbourhoods
    )


def _section(neighbourhood: Neighbourhood, files: Mapping[str, Path]) -> Iterator[str]:
    yield f"## {markup.code(neighbourhood.program.label)}\n"
    if not neighbourhood.origin:
        reason = markup.code(neighbourhood.outcome.reason)
        yield f"It could not be judged, and was not varied: {reason}"
        return
    passes = neighbourhood.outcome.state is State.PASSES
    yield "It passes." if passes else f"It fails: {markup.code(neighbourhood.outcome.summary)}"
    yield tally(neighbourhood)
    if not passes:
        yield from ("", *what_matters(neighbourhood))
    if neighbourhood.findings:
        rows = (
            (markup.prose(trial.neighbour.words), _failure(trial), _script(trial, files))
            for trial in neighbourhood.findings
        )
        yield from ("", *markup.table(("Change", "Failure", "Script"), rows))


def tally(neighbourhood: Neighbourhood) -> str:
    counts = Counter(_TALLY.get(t.outcome.state, "not compared") for t in neighbourhood.trials)
    parts = ", ".join(f"{count} {words}" for words, count in counts.most_common()) or "none"
    untried = (
        f" A larger --budget would try {neighbourhood.untried} more."
        if neighbourhood.untried
        else ""
    )
    return f"Neighbours: {parts}.{untried}"


def what_matters(neighbourhood: Neighbourhood) -> Iterator[str]:
    """Lists the changes that end the bug, and those that it survives."""
    for state, heading in ((State.PASSES, "It goes away with"), (State.BUG, "It stays with")):
        by_kind = defaultdict(list)
        for trial in (trial for trial in neighbourhood.trials if trial.outcome.state is state):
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
