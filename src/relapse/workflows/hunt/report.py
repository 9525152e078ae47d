"""Writes each of a hunt's findings as a report that is ready to file, and all as a table."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from relapse.model.failure import scrub
from relapse.model.outcome import Answer
from relapse.workflows.hunt.record import Finding, Folder
from relapse.workflows.hunt.sources import ProgramSource
from relapse.workflows.shared import markup

_ANSWERS = {Answer.PRESENT: "fails", Answer.ABSENT: "passes", Answer.UNTESTABLE: "cannot tell"}
_OLD_PASS = "passed under an older judge"


def title(finding: Finding) -> str:
    failure, traits = finding.failure, ", ".join(finding.cause.traits)
    tool = "torch.export" if finding.layer == "export" else "torch.compile"
    lead = f"[{finding.layer}] {tool}" if finding.layer else tool
    if failure.kind == "exception":
        return f"{lead} raises {textwrap.shorten(str(failure), 110, placeholder=' ...')}"
    outcome = (
        f"gives the wrong {failure.name}" if failure.kind == "mismatch" else f"ends in {failure}"
    )
    return f"{lead} {outcome} with {traits}" if traits else f"{lead} {outcome}"


def report(finding: Finding) -> str:
    return "\n\n".join(_report(finding)) + "\n"


def _report(finding: Finding) -> Iterator[str]:
    silent = finding.failure.kind == "mismatch"
    yield f"# {markup.text(title(finding))}"
    yield "### Describe the bug"
    yield (
        "Compiled, this program differs from eager, and no error is raised."
        if silent
        else "This program runs in eager, and fails when it is compiled."
    )
    yield markup.block(finding.script.rstrip(), "python")
    yield markup.block(scrub(str(finding.failure)))
    if finding.layer:
        culprit = (
            f", and goes away without {markup.code(finding.culprit)}" if finding.culprit else ""
        )
        yield f"It first shows in the layer {markup.code(finding.layer)}{culprit}."
    yield f"A search found it as {markup.prose(finding.origin)}."
    yield "### Versions"
    yield f"It was confirmed in a new interpreter on {markup.text(str(finding.machine))}."
    if finding.releases:
        rows = (
            (markup.text(name), _ANSWERS[seen] if finding.is_measured_on(name) else _OLD_PASS)
            for name, seen in finding.releases.items()
        )
        yield "\n".join(markup.table(("Release", "Outcome"), rows))


def document(folder: Folder) -> dict[str, Any]:
    shards = folder.all_progress()
    tally = sum((shard.tally for shard in shards), Counter[str]())
    waiting, findings = sum(len(shard.waiting) for shard in shards), folder.findings()
    return {
        "programs": tally.total() + waiting,
        "seconds": round(sum(shard.seconds for shard in shards), 1),
        "tally": dict(tally.most_common()),
        "waiting": waiting,
        "sources": {
            source.value: {
                "programs": programs,
                "seconds": round(sum(shard.spent.get(source.value, 0) for shard in shards), 1),
                "findings": sum(finding.source is source for finding in findings),
            }
            for source in ProgramSource
            if (programs := sum(shard.programs[source.value] for shard in shards))
        },
        "findings": [
            {
                "name": finding.cause.id,
                "title": title(finding),
                "failure": finding.failure,
                "script": finding.script,
                "report": str(folder.place_of(finding) / "report.md"),
                "cases": finding.cases,
                "source": finding.source,
                "regression": finding.is_a_regression,
                "releases": finding.releases,
                "unconfirmed": finding.unconfirmed,
            }
            for finding in findings
        ],
    }


def summary(found: dict[str, Any]) -> str:
    """Sums up a `document`."""
    tally = ", ".join(f"{count:,} {ending}" for ending, count in found["tally"].items())
    rate = found["programs"] / max(found["seconds"], 1)
    lines = [f"{found['programs']:,} programs in {found['seconds']:,.0f} s ({rate:.2g} a second)."]
    lines += [f"Of those, {tally}."] if tally else []
    if found["waiting"]:
        lines.append(f"{found['waiting']} failures wait to be looked into. Hunt again to go on.")
    rows = [
        (name, f"{one['programs']:,}", f"{one['seconds']:,.0f}", str(one["findings"]))
        for name, one in found["sources"].items()
    ]
    headings = "Source", "Programs", "Workers' seconds", "Findings"
    lines += ["", *markup.table(headings, rows)] if rows else []
    return "\n".join([*lines, "", *_table(found["findings"]), ""])


def _table(findings: Sequence[dict[str, Any]]) -> list[str]:
    rows = [
        (
            markup.link(one["name"], f"findings/{one['name']}/report.md"),
            markup.text(one["title"] + (", which is a regression" if one["regression"] else "")),
        )
        for one in findings
    ]
    return markup.table(("Finding", "What happens"), rows) if rows else ["Nothing new was found."]
