"""Turns the flags that name a range into its builds, oldest first."""

from dataclasses import dataclass
from pathlib import Path

from relapse.builds import stable, wheels
from relapse.builds.nightlies import NightlyIndex, parse_days
from relapse.builds.provider import BuildSpec
from relapse.builds.source import Source
from relapse.model.errors import RelapseError


@dataclass(frozen=True)
class Range:
    sources: list[Source]
    notes: list[str]  # where it is not quite what was asked for


def range_of(
    releases: str | None, nightlies: str | None, folder: Path | None, spec: BuildSpec
) -> Range:
    flavour, index = spec.flavour, spec.index
    match releases, nightlies, folder:
        case str(text), None, None:
            notes: list[str] = []
            names = stable.releases(text, flavour, index, notes.append)
            found = Range([stable.source(name, flavour, index) for name in names], notes)
        case None, str(text), None:
            days = parse_days(text)
            found = Range(*NightlyIndex(flavour, index, spec.packages).between(*days))
        case None, None, Path() as path:
            found = Range(wheels.in_folder(path, flavour, index), [])
        case _:
            raise RelapseError(
                "Give one of --releases 2.8..2.16, --nightlies DATE..DATE and --wheels DIR."
            )
    if len(found.sources) < 2:
        only = f"only {found.sources[0].version}" if found.sources else "no build"
        raise RelapseError(
            f"That range has {only}, and a bisection needs two. Widen it, or use `relapse check`."
        )
    return found
