"""This module is the command `relapse add`."""

import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds import stable
from relapse.builds.provider import BuildSpec, provide
from relapse.judge.bench import Bench
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell, RelapseError
from relapse.process.environment import as_flags, cache_folder, compiler_settings
from relapse.workflows.add import drafting, files, sources
from relapse.workflows.add.configuration import settings_for
from relapse.workflows.add.sources import printable
from relapse.workflows.conventions import problems
from relapse.workflows.minimize.candidates import Candidates
from relapse.workflows.minimize.session import DEFAULT_BUDGET, Minimizer
from relapse.workflows.shared import flags, targets
from relapse.workflows.shared.output import print_json, progress


def _name(text: str | None) -> str | None:
    if text is not None and not files.NAME.fullmatch(text):
        raise typer.BadParameter("use lower-case letters, digits and _, starting with a letter")
    return text


@flags.shared(without=("calls", "device", "keep", "rtol", "atol", *flags.EMULATION))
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
    *,
    judging: flags.Judging,
    as_json: flags.Json = False,
    building: flags.Building,
) -> None:
    """Minimize a report's script, and write it into this repository as a case."""
    report, root = sources.read(source), files.repository()
    if report.number not in (None, issue):
        raise RelapseError(f"{source} is report {report.number}, not {issue}. Correct --issue.")
    files.refuse_duplicate(root, issue)
    naming = drafting.Naming(
        issue=issue, link=link or report.link, title=title or report.title, symptom=name, area=area
    )
    variables, options, given = judging.variables, judging.options, building.spec
    others = stable.releases(releases, given.flavour, given.index) if releases else []
    # With --releases alone, a flavour and packages are for those.
    spec = given if given.build or not others else BuildSpec(python=given.python)
    code = _approved(report, block, yes)
    judging.announce_environment(scripts=True, cases=False)
    # Without --yes, the standard input was for our own question.
    surroundings = judging.surroundings if yes else replace(judging.surroundings, input="")

    work = cache_folder("add")
    script, reduced = work / f"report_{issue}.py", work / f"reduced_{issue}.py"
    script.write_text(code, encoding="utf-8")
    with (
        provide(spec) as built,
        Pool(built, variables, jobs=1 if judging.in_place else jobs) as pool,
    ):
        candidates = Candidates(Bench(pool, options), source.resolve().parent, surroundings)
        minimizer = Minimizer(candidates, progress, lambda text: reduced.write_text(text, "utf-8"))
        minimized = minimizer.run(
            targets.script(source if source.suffix == ".py" else script),
            budget,
            settings_for(compiler_settings(), built),
        )
        try:
            case = drafting.draft(minimized, naming, candidates, progress)
        except CannotTell as trouble:
            raise CannotTell(f"{trouble} Nothing was added; the script is in {reduced}.") from None
    specs = [replace(given, build=release, python=None) for release in others]
    case, notes = drafting.with_range(case, specs, variables, options, progress, surroundings)

    repro, module = case.write(root)
    files.apply_house_rules((repro, module), root)
    notes += [*minimized.notes, *problems(drafting.load(module))]
    notes += filter(None, [files.turn_plugin_on(root)])
    if not minimized.finished:
        notes.append("the budget ended before the repro was as short as it can be; raise --budget")
    if not case.takes_device:
        notes.append("the repro has no `device` parameter; give it one to run it on both devices")
    words = ["pytest", os.path.relpath(module), *as_flags(variables), *spec.as_flags()]
    controls = [control.control for control in case.controls]
    if as_json:
        print_json(
            repro=str(repro),
            module=str(module),
            failure=str(minimized.failure),
            broken=[str(window) for window in case.broken],
            measured_from=case.measured_from,
            controls=controls,
            notes=notes,
            command=shlex.join(words),
        )
        return
    print(f"wrote {repro}\nwrote {module}")
    print(f"fails: {minimized.failure}\ncontrols: {', '.join(controls) or 'none'}")
    print(f"range: {'; '.join(map(str, case.broken))}; measured from {case.measured_from}")
    for note in notes:
        print(f"note: {note}")
    print(f"run it with: {shlex.join(words)}")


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
