"""This module lays out what an upgrade gains and loses, for a terminal and as Markdown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from relapse.model.costs.changes import CostChange, Trend
from relapse.model.program import SCRIPT_VARIANT
from relapse.model.text import counted
from relapse.storage.transitions import Shift, Transition, fails
from relapse.workflows.diff.comparing import Diff
from relapse.workflows.matrix.grid import short_names
from relapse.workflows.matrix.markdown import fitted
from relapse.workflows.ranking.similar import CAVEAT
from relapse.workflows.shared import markup

_NEAREST = 5
_HEADINGS = {
    Shift.LOST: "Lost: passed before, and fails now",
    Shift.GAINED: "Gained: failed before, and passes now",
    Shift.UNCONFIRMED: "Failed before, and only an older judge passed it",
    Shift.CHANGED: "Fails in another way",
    Shift.NEW: "Fails, and was not tested before",
    Shift.UNTESTED: "No longer tested",
}
_COST_HEADINGS = {
    Trend.GREW: "Costs more",
    Trend.SHRANK: "Costs less",
    Trend.UNKNOWN: "May cost more or less",
}


@dataclass(frozen=True)
class _ListedTest:
    test: str
    title: str
    link: str
    details: tuple[tuple[str, str], ...]  # each with its label
    silent: bool
    command: str


def as_text(diff: Diff) -> str:
    lines = [f"before: {diff.before.ran_on}", f"after:  {diff.after.ran_on}"]
    lines += [*diff.before.remarks, *diff.after.remarks]
    for heading, entries in _sections(diff):
        lines += ["", heading]
        for entry in entries:
            mark = " [silent]" if entry.silent else ""
            lines.append(f"  {entry.test}{mark}  {entry.title}".rstrip())
            lines += [f"      {label}: {words}" for label, words in entry.details]
            lines += [f"      $ {entry.command}"] if entry.command else []
    return "\n".join([*lines, "", _totals(diff), ""])


def as_markdown(diff: Diff) -> str:
    title = f"From torch {diff.before.machine.torch} to {diff.after.machine.torch}"
    pieces = [f"## {markup.text(title)}", "", _totals(diff)]
    remarks = (*diff.before.remarks, *diff.after.remarks)
    pieces += [f"\n> **{markup.text(remark)}**" for remark in remarks]
    for heading, entries in _sections(diff):
        pieces += ["", f"### {heading}", ""]
        for entry in entries:
            name = markup.link(markup.code(entry.test), entry.link)
            name += " **silent**" if entry.silent else ""
            lines = [f"- {name} {markup.prose(entry.title)}".rstrip()]
            lines += [f"  - {label}: {markup.code(words)}" for label, words in entry.details]
            lines += [f"  - bisect: {markup.code(entry.command)}"] if entry.command else []
            pieces.append("\n".join(lines))
    return fitted(pieces)


def _totals(diff: Diff) -> str:
    lost, gained = len(diff.of(Shift.LOST)), len(diff.of(Shift.GAINED))
    failing = len(diff.of(Shift.FAILING)) + len(diff.of(Shift.CHANGED))
    passing = len(diff.of(Shift.PASSING))
    untested = sum(change.matters for change in diff.of(Shift.UNTESTED))
    totals = f"{lost} lost, {gained} gained, {failing} still failing, {passing} passing"
    if controls := sum(change.latest.is_old_pass for change in diff.of(Shift.PASSING)):
        totals += f" ({controls} of them controls under an older judge)"
    if unconfirmed := len(diff.of(Shift.UNCONFIRMED)):
        totals += f", {unconfirmed} passed only by an older judge"
    totals += f", {untested} no longer tested." if untested else "."
    if diff.limits:
        trends = [change.trend for _, change in diff.costs]
        tallied = (f"{trends.count(trend)} {trend.value}" for trend in Trend)
        totals += f" Costs: {', '.join(tallied)}."
    if recounted := len(diff.recounted):
        totals += f" The counts of {counted(recounted, 'test')} changed."
    if diff.unmeasured:
        totals += f" {len(diff.unmeasured)} more were measured on neither build."
    return totals if diff.nearness is None else f"{totals}\n{CAVEAT}"


def _sections(diff: Diff) -> Iterator[tuple[str, list[_ListedTest]]]:
    subjects = {**diff.before.subjects, **diff.after.subjects}
    names = short_names(subjects.values())

    def entry(change: Transition) -> _ListedTest:
        result, subject = change.latest, subjects[change.latest.subject]
        script = result.variant == SCRIPT_VARIANT
        failure = result.failure or (change.before.failure if change.before else None)
        return _ListedTest(
            test=names[subject.id] + ("" if script else f"[{result.variant}]"),
            title="" if script else subject.title,
            link=subject.link,
            details=(*_details(change), *_nearness(diff, change)),
            silent=failure is not None and failure.kind == "mismatch",
            command=diff.bisect_command(change),
        )

    def of_cost(test: Transition, cost: CostChange) -> _ListedTest:
        details = [("cost", str(cost)), *(("in", part) for part in cost.by_function)]
        return replace(
            _with_only(entry(test), *details), command=diff.cost_bisect_command(test, cost)
        )

    for shift, heading in _HEADINGS.items():
        listed = [c for c in diff.of(shift) if shift is not Shift.UNTESTED or c.matters]
        if shift is Shift.UNCONFIRMED:  # the others are only counted, as those that pass are
            listed = [change for change in listed if fails(change.before)]
        if listed:
            yield f"{heading} ({len(listed)})", [entry(change) for change in listed]
    for trend, heading in _COST_HEADINGS.items():
        if costs := [(test, cost) for test, cost in diff.costs if cost.trend is trend]:
            yield f"{heading} ({len(costs)})", [of_cost(*pair) for pair in costs]
    if recounted := diff.recounted:
        heading = f"Counts that changed, which only --cost judges ({len(recounted)})"
        said = ((change, ", ".join(map(str, counts))) for change, counts in recounted)
        yield heading, [_with_only(entry(change), ("counts", words)) for change, words in said]
    if diff.nearness is not None and (failing := diff.of(Shift.FAILING)):
        nearest = failing[:_NEAREST]
        heading = f"Still fails: the {len(nearest)} of {len(failing)} nearest to your program"
        yield heading, [entry(change) for change in nearest]


def _with_only(listed: _ListedTest, *details: tuple[str, str]) -> _ListedTest:
    return replace(listed, details=details, silent=False, command="")


def _nearness(diff: Diff, change: Transition) -> Iterator[tuple[str, str]]:
    if diff.nearness is not None:
        near = diff.nearness.get(change.latest.subject)
        why = near.why if near else "not ranked, since it is not installed"
        yield "your program", why


def _details(change: Transition) -> Iterator[tuple[str, str]]:
    if change.before and change.before.failure and change.shift is not Shift.FAILING:
        yield "was", change.before.reason
    if change.after and change.after.reason:
        yield "now", change.after.reason
    if change.shift is Shift.LOST and change.before and change.before.is_old_pass:
        yield "note", "an older judge gave the earlier pass, so the failure may not be new"
    if change.edited:
        yield "note", "the test was edited between the two runs"
