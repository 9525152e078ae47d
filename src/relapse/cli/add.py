"""relapse add"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds import provider
from relapse.builds.provider import BuildSpec, provide
from relapse.cli import flags
from relapse.cli.output import print_json, progress
from relapse.execution.environment import cache_folder
from relapse.execution.runner import DEFAULT_LIMIT
from relapse.model.errors import CannotTell, RelapseError
from relapse.workflows.add import drafting, files, sources
from relapse.workflows.add.sources import printable
from relapse.workflows.conventions import problems
from relapse.workflows.minimize.session import DEFAULT_BUDGET, Minimizer
from relapse.workflows.minimize.trials import Trials
from relapse.workflows.options import Options
from relapse.workflows.scripts import Script


def _name(text: str | None) -> str | None:
    if text is not None and not files.NAME.fullmatch(text):
        raise typer.BadParameter("use lower-case letters, digits and _, starting with a letter")
    return text


def command(
    source: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, help="A script, Markdown, or `gh issue view --json`."
        ),
    ],
    issue: Annotated[int, typer.Option("--issue", min=1, help="The report's number.")],
    block: Annotated[int | None, typer.Option(min=1, help="Which code block to take.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Run the code without asking.")] = False,
    name: Annotated[str | None, typer.Option(callback=_name, help="The symptom.")] = None,
    area: Annotated[str | None, typer.Option(callback=_name, help="The folder.")] = None,
    title: Annotated[str, typer.Option(help="The claim that heads the repro.")] = "",
    link: Annotated[str, typer.Option(metavar="URL", help="Of a report outside PyTorch's.")] = "",
    releases: Annotated[
        str | None, typer.Option(help="Fill in the range from these, such as 2.10..2.14.")
    ] = None,
    budget: flags.Budget = DEFAULT_BUDGET,
    jobs: flags.Jobs = flags.DEFAULT_JOBS,
    match: flags.Match = None,
    attempts: flags.Attempts = None,
    timeout: flags.Timeout = DEFAULT_LIMIT,
    env: flags.Env = None,
    strides: flags.Strides = False,
    as_json: flags.Json = False,
    build: flags.Build = None,
    python: flags.Python = None,
    variant: flags.Variant = None,
    packages: flags.With = None,
    index: flags.Index = None,
) -> None:
    """Minimize a report's script, and write it into this repository as a case."""
    report, root = sources.read(source), files.repository()
    if report.number not in (None, issue):
        raise RelapseError(f"{source} is report {report.number}, not {issue}. Correct --issue.")
    files.refuse_duplicate(root, issue)
    wishes = drafting.Wishes(
        issue=issue, link=link or report.link, title=title or report.title, symptom=name, area=area
    )
    settings = flags.settings(env)
    flavour = flags.build_spec(None, None, variant, packages, index)
    others = provider.releases(releases, variant, index) if releases else []
    spec = replace(flavour, build=build) if build or not others else BuildSpec()
    options = Options(attempts=attempts, limit=timeout or None, match=match, strides=strides)
    code = _approved(report, block, yes)

    work = cache_folder("add")
    script, reduced = work / f"report_{issue}.py", work / f"reduced_{issue}.py"
    script.write_text(code, encoding="utf-8")
    with (
        provide(replace(spec, python=python)) as built,
        Trials(built, settings, source.resolve().parent, options, jobs) as trials,
    ):
        minimizer = Minimizer(trials, progress, lambda text: reduced.write_text(text, "utf-8"))
        outcome = minimizer.run(Script(script), budget)
        try:
            case = drafting.draft(outcome, wishes, trials, progress)
        except CannotTell as trouble:
            raise CannotTell(f"{trouble} Nothing was added; the script is in {reduced}.") from None
    specs = [replace(flavour, build=release) for release in others]
    case, notes = drafting.with_range(case, specs, settings, options, progress)

    repro, module = case.write(root)
    files.apply_house_rules((repro, module), root)
    notes += [*outcome.notes, *problems(drafting.load(module))]
    notes += filter(None, [files.turn_plugin_on(root)])
    controls = [control.control for control in case.controls]
    if as_json:
        print_json(
            repro=str(repro),
            module=str(module),
            failure=str(outcome.failure),
            broken=[str(window) for window in case.broken],
            measured_from=case.measured_from,
            controls=controls,
            notes=notes,
        )
        return
    print(f"wrote {repro}\nwrote {module}")
    print(f"fails: {outcome.failure}\ncontrols: {', '.join(controls) or 'none'}")
    print(f"range: {'; '.join(map(str, case.broken))}; measured from {case.measured_from}")
    for note in notes:
        print(f"note: {note}")


def _approved(report: sources.Report, number: int | None, yes: bool) -> str:
    block = report.block(number)
    if report.blocks[1:]:
        for other in report.blocks:
            lines = other.code.strip().splitlines() or [""]
            kind = "not Python" if other.trouble else "Python"
            progress(f"  {other.number}: {len(lines)} lines, {kind}: {printable(lines[0])[:60]}")
        progress(f"took code block {block.number} of {len(report.blocks)}; --block N takes another")
    if not yes:
        progress(printable(block.code))
        progress("This code will run with your rights, many times, and so will parts of it.")
        print("Run it? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise RelapseError("Nothing was run. Answer y, or give --yes.")
    return block.code
