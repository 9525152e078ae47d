"""Writes a triage as the first comment on a report, and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from relapse.model.failure import scrub
from relapse.model.outcome import Answer
from relapse.model.ranges import on_cuda_in_words
from relapse.workflows.ranking.similar import Resemblance
from relapse.workflows.shared import markup
from relapse.workflows.triage import Triage
from relapse.workflows.triage.blame import Blame
from relapse.workflows.triage.culprit import Culprit
from relapse.workflows.triage.experiments import Experiment
from relapse.workflows.vary import report

_LAYERS = {
    "dynamo": "Dynamo",
    "aotautograd": "AOTAutograd",
    "decompositions": "decompositions",
    "inductor": "Inductor",
    "export": "export",
    "": "unknown",
}
_KINDS = {"decomposition": "Decomposition", "lowerings": "Lowering", "cache": "Cache"}


def matters(experiments: Sequence[Experiment]) -> bool | None:
    """Says whether an option matters, or gives None where it only led to another failure."""
    if any(experiment.cured for experiment in experiments):
        return True
    return False if all(experiment.failed for experiment in experiments) else None


def as_json(triage: Triage) -> dict[str, Any]:
    culprit = triage.blame.culprit
    return {
        "target": triage.target,
        "failure": triage.failure,
        "reason": triage.reason,
        "layer": triage.blame.layer or None,
        "certain": triage.blame.certain,
        "backends": list(map(_described, triage.blame.ladder)),
        "culprit": culprit and {"name": culprit.pattern or culprit.names[-1], **asdict(culprit)},
        "options": {
            option: {"matters": matters(experiments), "trials": list(map(_described, experiments))}
            for option, experiments in triage.options.items()
        },
        "neighbours": triage.neighbourhood and report.neighbours(triage.neighbourhood),
        "workarounds": [workaround.text for workaround in triage.workarounds],
        "similar": [
            {"case": n.case.name, "link": n.case.link, "same_signature": n.same_signature}
            for n in triage.similar
        ],
        "notes": list(triage.notes),
        "machine": triage.machine,
        "env": dict(triage.env),
        "runs": triage.runs,
        "slice": triage.slice or None,
        "unfinished": list(triage.unfinished),
    }


def _described(experiment: Experiment) -> dict[str, object]:
    return {"change": experiment.change, "answer": experiment.answer, "reason": experiment.reason}


def as_markdown(triage: Triage) -> str:
    blame = triage.blame
    lines = [f"## Triage of {markup.code(triage.target)}", "", markup.block(scrub(triage.reason))]
    lines += ["", *_findings(triage), *(f"- {markup.text(note)}" for note in triage.notes)]
    if triage.slice:
        lines += ["", markup.block(triage.slice.rstrip(), "python")]
    experiments = [
        *blame.ladder,
        *(experiment for own in triage.options.values() for experiment in own),
    ]
    if experiments:
        rows = (
            (markup.code(experiment.change), _outcome(experiment)) for experiment in experiments
        )
        lines += ["", *markup.table(("Compiled with", "Outcome"), rows)]

    advice = [(markup.code if w.is_code else markup.prose)(w.text) for w in triage.workarounds]
    none = "None was found" + (" within the budget." if triage.unfinished else ".")
    lines += _listed("Workarounds that were run, and worked", advice, none)
    similar = list(map(_resemblance, triage.similar))
    lines += _listed("Similar cases", similar, "The suite has none.")
    settings = (markup.code(f"{name}={value}") for name, value in triage.env.items())
    environment = ", ".join((markup.text(str(triage.machine)), *settings))
    return "\n".join([*lines, "", "### Environment", "", environment, ""])


def _findings(triage: Triage) -> Iterator[str]:
    yield f"- **Layer:** {_layer(triage.blame)}"
    if triage.blame.culprit:
        yield _culprit(triage.blame.culprit)
    words = {True: "matters", False: "does not matter", None: "may matter"}
    if said := [f"`{option}` {words[matters(own)]}" for option, own in triage.options.items()]:
        yield f"- **Options:** {'; '.join(said)}"
    if triage.neighbourhood:
        yield from report.what_matters(triage.neighbourhood)
    if triage.unfinished:
        yield f"- **The budget ended**, so these are incomplete: {', '.join(triage.unfinished)}"


def _layer(blame: Blame) -> str:
    doubt = blame.layer and not blame.certain
    return _LAYERS[blame.layer] + (", or one before it that fails in another way" if doubt else "")


def _culprit(culprit: Culprit) -> str:
    names = " or ".join(map(markup.code, culprit.names))
    if culprit.subsystem in _KINDS:
        return f"- **{_KINDS[culprit.subsystem]}:** {names}"
    named = markup.code(culprit.pattern) + ", a pattern" if culprit.pattern else names
    return f"- **Pass:** {named} in {markup.code(culprit.subsystem)}"


def _outcome(experiment: Experiment) -> str:
    if experiment.answer is Answer.UNTESTABLE:
        return f"cannot tell: {markup.code(scrub(experiment.reason)[:200])}"
    return "**passes**" if experiment.cured else "fails"


def _resemblance(resemblance: Resemblance) -> str:
    case = resemblance.case
    why = "The same signature" if resemblance.same_signature else "A like failure in the same layer"
    if resemblance.shared:
        why += f"; both use {', '.join(map(markup.code, resemblance.shared))}"
    status = "; ".join(map(str, case.declared.windows)) or "never seen to fail"
    if case.declared.cuda and all(variant.device == "cuda" for variant in case.variants()):
        status = on_cuda_in_words(case.declared)
    number = markup.link(str(case.declared.issue or case.name), case.link)
    return f"{number} ({status}): {markup.prose(case.title)} {why}."


def _listed(heading: str, items: Sequence[str], otherwise: str) -> list[str]:
    return ["", f"### {heading}", "", *([f"- {item}" for item in items] or [otherwise])]
