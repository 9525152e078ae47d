"""This module is the command `relapse bisect`."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from relapse.model.errors import CannotTell
from relapse.workflows.bisect import cost_report
from relapse.workflows.bisect.answers import AnswerStore, Question
from relapse.workflows.bisect.bisection import Tried, bisect
from relapse.workflows.bisect.costs import bisect_cost
from relapse.workflows.bisect.next_steps import commands
from relapse.workflows.bisect.ranges import range_of
from relapse.workflows.bisect.report import compare_link, markdown
from relapse.workflows.shared import flags
from relapse.workflows.shared.output import outcome_to_json, print_json, progress


def _of_range(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Range")


@flags.shared(without=("build", "python"))
def command(
    words: flags.Words = None,
    module: flags.Module = None,
    releases: Annotated[str | None, _of_range("--releases", "A..B", "Such as 2.8..2.16.")] = None,
    nightlies: Annotated[
        str | None, _of_range("--nightlies", "DATE..DATE", "Such as 2026-04-01..2026-04-25.")
    ] = None,
    wheels: Annotated[Path | None, _of_range("--wheels", "DIR", "A folder of wheels.")] = None,
    exhaustive: Annotated[
        bool, typer.Option("--all", help="Try every build, and list every change.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Forget earlier answers.")] = False,
    costs: flags.Costs = None,
    *,
    judging: flags.Judging,
    as_json: flags.Json = False,
    building: flags.Building,
) -> None:
    """Which build broke it, or fixed it? Exits 0 with an answer, and 125 without."""
    target, spec = flags.one_target(words, module, judging), building.spec
    target.compiled_on(judging.options.device)  # a device that it lacks is worth no download
    limits = flags.limits(costs, judging)
    question = Question(target, judging.options, judging.variables, spec.packages)
    span = range_of(releases, nightlies, wheels, spec)

    name, first, last = target.name, span.sources[0].version, span.sources[-1].version
    progress(f"bisecting {name} over {len(span.sources)} builds, {first} to {last}")
    for note in span.notes:
        progress(f"note: {note}")
    if limits:
        searches = [bisect_cost(limit, span.sources, question, exhaustive) for limit in limits]
        cost_report.print_all(searches, span, question, spec.index, as_json=as_json)
        raise typer.Exit(0 if any(one.is_answered for one in searches) else CannotTell.exit_code)
    bisection = bisect(span.sources, AnswerStore(question, fresh=fresh), exhaustive=exhaustive)

    report = markdown(Path(name).name, bisection, span.notes)
    steps = [commands(edge, bisection, question, spec.index) for edge in bisection.edges]
    if as_json:
        print_json(
            target=name,
            changes=[
                {"before": e.before.source.version, "after": e.after.source.version, "kind": e.kind}
                for e in bisection.edges
            ],
            compare=[compare_link(edge) for edge in bisection.edges],
            commit_steps=steps,
            range=[source.version for source in span.sources],
            builds=[_to_json(tried) for tried in bisection.tried],
            rate=bisection.rate and bisection.rate._asdict(),
            notes=span.notes,
            markdown=report,
        )
    else:
        print(report)
        for step in filter(None, steps):
            print("\nTo find the commit, run this in a clone of PyTorch. It need not be built.\n")
            print(textwrap.indent(step, "    "))
    raise typer.Exit(0 if bisection.is_answered else CannotTell.exit_code)


def _to_json(tried: Tried) -> dict[str, Any]:
    return {
        "version": tried.source.version,
        **outcome_to_json(tried.outcome),
        "main": tried.main,
        "machine": tried.machine,
    }
