"""relapse bisect"""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from relapse.cli import flags
from relapse.cli.output import finding_to_json, print_json, progress
from relapse.execution.runner import DEFAULT_LIMIT
from relapse.model.errors import CannotTell
from relapse.reports.bisect import compare_link, markdown
from relapse.reports.bisect_next import commands
from relapse.workflows.bisect.hunt import Tried, bisect
from relapse.workflows.bisect.ranges import range_of
from relapse.workflows.bisect.trials import Bench, Question
from relapse.workflows.check import Report, compiled_variants, name_of, resolve
from relapse.workflows.options import Options


def _of_range(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Range")


def command(
    target: flags.Target,
    arguments: flags.ScriptArguments = None,
    releases: Annotated[str | None, _of_range("--releases", "A..B", "Such as 2.8..2.16.")] = None,
    nightlies: Annotated[
        str | None, _of_range("--nightlies", "DATE..DATE", "Such as 2026-04-01..2026-04-25.")
    ] = None,
    wheels: Annotated[Path | None, _of_range("--wheels", "DIR", "A folder of wheels.")] = None,
    exhaustive: Annotated[
        bool, typer.Option("--all", help="Try every build, and list every change.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Forget earlier answers.")] = False,
    match: flags.Match = None,
    attempts: flags.Attempts = None,
    timeout: flags.Timeout = DEFAULT_LIMIT,
    device: flags.Device = None,
    env: flags.Env = None,
    keep: flags.Keep = None,
    rtol: flags.Rtol = None,
    atol: flags.Atol = None,
    strides: flags.Strides = False,
    as_json: flags.Json = False,
    variant: flags.Variant = None,
    packages: flags.With = None,
    index: flags.Index = None,
) -> None:
    """Which build broke it, or fixed it? Exits 0 with an answer, and 125 without."""
    chosen = resolve(target, arguments or ())
    if isinstance(chosen, Report):
        compiled_variants(chosen, device)  # a device that it lacks is worth no download
    options = Options(
        attempts=attempts,
        limit=timeout or None,
        keep=keep,
        device=device,
        match=match,
        rtol=rtol,
        atol=atol,
        strides=strides,
    )
    spec = flags.build_spec(None, None, variant, packages, index)
    question = Question(chosen, options, flags.settings(env), spec.packages)
    span = range_of(releases, nightlies, wheels, spec)

    name, first, last = name_of(chosen), span.sources[0].version, span.sources[-1].version
    progress(f"bisecting {name} over {len(span.sources)} builds, {first} to {last}")
    for note in span.notes:
        progress(f"note: {note}")
    outcome = bisect(span.sources, Bench(question, fresh=fresh), exhaustive=exhaustive)

    report = markdown(Path(name).name, outcome, span.notes)
    steps = [commands(edge, outcome, target, question, index) for edge in outcome.edges]
    if as_json:
        print_json(
            target=name,
            changes=[
                {"before": e.before.source.version, "after": e.after.source.version, "kind": e.kind}
                for e in outcome.edges
            ],
            compare=[compare_link(edge) for edge in outcome.edges],
            commit_steps=steps,
            range=[source.version for source in span.sources],
            builds=[_to_json(tried) for tried in outcome.tried],
            rate=outcome.rate and outcome.rate._asdict(),
            notes=span.notes,
            markdown=report,
        )
    else:
        print(report)
        for step in filter(None, steps):
            print("\nTo find the commit, run this in a clone of PyTorch. It need not be built.\n")
            print(textwrap.indent(step, "    "))
    raise typer.Exit(0 if outcome.is_answered else CannotTell.exit_code)


def _to_json(tried: Tried) -> dict[str, Any]:
    return {
        "version": tried.source.version,
        **finding_to_json(tried.finding),
        "main": tried.main,
        "machine": tried.machine and asdict(tried.machine),
    }
