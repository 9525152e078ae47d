"""This module writes the end of a bisection of costs, as Markdown or as JSON."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from relapse.builds import commits
from relapse.judge.costs.judging import outcome_of
from relapse.model.costs.changes import Trend
from relapse.model.costs.limits import Limit
from relapse.model.costs.steps import Stretch
from relapse.model.trace import Trace
from relapse.workflows.bisect.answers import Question
from relapse.workflows.bisect.bisection import Bisection, Boundary, Tried
from relapse.workflows.bisect.costs import CostBisection
from relapse.workflows.bisect.next_steps import commands
from relapse.workflows.bisect.ranges import Range
from relapse.workflows.bisect.report import compare_link
from relapse.workflows.shared.costs import change_to_json
from relapse.workflows.shared.markup import code, table, text
from relapse.workflows.shared.output import print_json


def print_all(
    searches: Sequence[CostBisection],
    span: Range,
    question: Question,
    index: str | None,
    *,
    as_json: bool,
) -> None:
    name, versions = question.target.name, [source.version for source in span.sources]
    edges = {id(s): _boundary(one, s, span) for one in searches for s in one.steps.found}
    found = [(one, step, edges[id(step)]) for one in searches for step in one.steps.found]
    parts = [part for one in searches for part in _markdown(name, one, versions, edges)]
    report = "\n\n".join((*parts, *span.notes))
    next_steps = [_commands(one, step, edge, question, index) for one, step, edge in found]
    if not as_json:
        print(report)
        for step in filter(None, next_steps):
            print("\nTo find the commit, run this in a clone of PyTorch. It need not be built.\n")
            print(textwrap.indent(step, "    "))
        return
    tried = sorted({at for one in searches for at in one.steps.figures})
    machines = {at: machine for one in searches for at, machine in one.machines.items()}
    print_json(
        target=name,
        changes=[
            {
                "before": versions[step.before],
                "after": versions[step.after],
                "kind": edge.kind,
                "cost": change_to_json(step.change),
            }
            for _, step, edge in found
        ],
        compare=[compare_link(edge) for _, _, edge in found],
        commit_steps=next_steps,
        range=versions,
        builds=[
            {
                "version": versions[at],
                "machine": machines.get(at),
                "costs": [asdict(s.steps.figures[at]) for s in searches if at in s.steps.figures],
            }
            for at in tried
        ],
        notes=span.notes,
        markdown=report,
    )


def _boundary(search: CostBisection, step: Stretch, span: Range) -> Boundary:
    def tried(at: int, *, is_end: bool = False) -> Tried:
        outcome = outcome_of([search.limit], [search.steps.figures[at]], Trace())
        machine = search.machines.get(at)
        main = commits.on_main(machine) if machine and is_end else None
        return Tried(span.sources[at], outcome, machine, main)

    return Boundary(
        "broke" if step.change.trend is Trend.GREW else "fixed",
        tried(step.before, is_end=True),
        tried(step.after, is_end=True),
        tuple(map(tried, range(step.before + 1, step.after))),
    )


def _commands(
    search: CostBisection, step: Stretch, edge: Boundary, question: Question, index: str | None
) -> str | None:
    """Returns the commands that find the commit, with a limit halfway up the step."""
    cost, amount = search.limit.cost, search.limit.amount
    if amount is None:
        halfway = (step.change.before.estimate.value + step.change.after.estimate.value) / 2
        amount = halfway // 1 if cost.is_count else halfway
    asked = replace(question, options=replace(question.options, costs=(Limit(cost, amount),)))
    return commands(edge, Bisection(2, (), (edge,), None, None, exhaustive=False), asked, index)


def _markdown(
    name: str, search: CostBisection, versions: Sequence[str], edges: dict[int, Boundary]
) -> Iterator[str]:
    steps, cost = search.steps, search.limit.cost.value
    for step in steps.found:
        before, after, edge = versions[step.before], versions[step.after], edges[id(step)]
        when = f"after {before}, and no later than {after}" if edge.hidden else f"in {after}"
        yield f"### The {cost} of {code(name)} {step.change.trend.value} {when}"
        yield f"Between {before} and {after}, {text(str(step.change))}."
        if parts := step.change.by_function:
            yield "\n".join(f"- {code(part)}" for part in parts)
        if link := compare_link(edge):
            yield f"Compare: {link}"
    if not steps.found:
        yield f"### No step found in the {cost} of {code(name)}"
        if not (steps.gradual or steps.unsure):
            yield _why_none(search)
    for stretch in (*steps.gradual, *steps.unsure):
        ending = ", and in no single step that large" if stretch in steps.gradual else ""
        ends = f"{versions[stretch.before]} and {versions[stretch.after]}"
        yield f"Between {ends}, {text(str(stretch.change))}{ending}."
    yield f"Tried {len(steps.figures)} of {len(versions)} builds:"
    rows = [(versions[at], text(str(one))) for at, one in sorted(steps.figures.items())]
    yield "\n".join(table(("Build", cost), rows))
    notes = dict.fromkeys(note for one in steps.figures.values() for note in one.notes)
    yield from (f"Note: {code(note)}" for note in notes)


def _why_none(search: CostBisection) -> str:
    measured, limit = [one for one in search.steps.figures.values() if one.samples], search.limit
    if len(measured) < 2:
        return "Fewer than two builds could be measured, for the reasons below."
    if limit.amount is not None:
        return (
            f"No build is known to lie on the other side of {limit.cost.spell(limit.amount)} from "
            "the rest. Without the limit, any step is found."
        )
    if search.exhaustive:
        return "It held from each build that could be measured to the next."
    return (
        "It is the same at both ends. Widen the range, or pass `--all` if it may have come and "
        "gone between them."
    )
