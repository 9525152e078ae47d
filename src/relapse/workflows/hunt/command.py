"""This module is the command `relapse hunt`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds import stable
from relapse.builds.provider import BuildSpec, provide
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell
from relapse.storage.files import write_whole
from relapse.storage.ledger import sole_use_of
from relapse.workflows import suite
from relapse.workflows.hunt import report as report
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.hunting import Hunt
from relapse.workflows.hunt.measuring import measure
from relapse.workflows.hunt.models import preloading
from relapse.workflows.hunt.record import Folder, write_keeping
from relapse.workflows.hunt.sources import ProgramSource
from relapse.workflows.shared import flags
from relapse.workflows.shared.output import print_json, progress, show
from relapse.workflows.shared.shards import parse_shard

_INTERRUPTED = 130
_LIMIT = 60.0  # seconds for each process; the programs are tiny


@flags.shared(
    without=(
        "emulate_all",
        "attempts",
        "in_place",
        "atol",
        "calls",
        "keep",
        "match",
        "rtol",
        "signed_zeros",
        "strides",
        "timeout",
    )
)
def command(
    budget: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to search; 0 only reports.")
    ],
    out: Annotated[
        Path,
        typer.Option("-o", "--out", metavar="DIR", file_okay=False, help="Save and resume here."),
    ],
    seed: Annotated[int, typer.Option(help="Another seed tries other programs.")] = 0,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Be the I-th of N hunters.")] = "1/1",
    releases: Annotated[
        str | None, flags.of_build(help="Measure each finding on these, such as 2.10..2.14.")
    ] = None,
    silent: Annotated[
        bool, typer.Option("--silent", help="Only wrong results; spend no time on errors.")
    ] = False,
    sources: Annotated[
        list[ProgramSource] | None,
        typer.Option("--source", help="Draw programs from this source alone. Repeatable."),
    ] = None,
    jobs: flags.Jobs = flags.DEFAULT_JOBS,
    *,
    judging: flags.Judging,
    as_json: flags.Json = False,
    building: flags.Building,
) -> None:
    """Search a build for bugs that no case has. Exits 1 if DIR holds a finding."""
    folder, part, given = Folder(out), parse_shard(shard), building.spec
    judging.announce_environment(scripts=False, cases=True)
    variables, options = judging.variables, replace(judging.options, limit=_LIMIT)
    others = stable.releases(releases, given.flavour, given.index) if releases else []
    # With --releases alone, a flavour and packages are for those.
    spec = given if given.build or not others else BuildSpec(python=given.python)
    reports = {folder.place_of(finding): report.report(finding) for finding in folder.findings()}
    is_resumed = bool(reports or folder.all_progress())
    interrupted = False
    try:
        if budget:
            busy = (
                f"Another hunt with this seed and shard is writing to {out}. Wait for it, or give "
                "this one another --seed, --shard or folder."
            )
            with (
                sole_use_of(folder.progress_file(seed, part), busy=busy),
                provide(spec) as built,
                Pool(
                    built, {**variables, **preloading(sources or list(ProgramSource))}, jobs=jobs
                ) as pool,
            ):
                progress(f"hunting on {pool.machine}")
                cases = suite.installed()
                Hunt(cases, pool, options, folder, seed, part, silent, sources or ()).run(budget)
        specs = [replace(given, build=release, python=None) for release in others]
        measure(folder, specs, variables, options, jobs)
    except KeyboardInterrupt:
        interrupted = True
        progress(f"Interrupted. The same command goes on from {out}.")

    for finding in folder.findings():
        place = folder.place_of(finding)
        write_keeping(place / "report.md", report.report(finding), reports.get(place))
    found = report.document(folder)
    write = write_whole if is_resumed else write_keeping
    write(out / "findings.md", report.summary(found))
    if as_json:
        print_json(**found)
    else:
        show(report.summary(found).rstrip())
    if interrupted:
        raise typer.Exit(_INTERRUPTED)
    if not (found["findings"] or found["tally"].get(HuntEnding.AGREED.value)):
        raise CannotTell("No program could be compared with eager. Give a larger --budget.")
    raise typer.Exit(bool(found["findings"]))
