"""This module lends Relapse's own packages to an environment, where no index may be asked.

That one has a torch, and so most of what another torch requires.
"""

import os
import shutil
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement


def lend(site: Path, wanted: Iterable[str]) -> None:
    """Puts in `site` each requirement that it lacks and we have, and what that requires."""
    queue = [(line, frozenset[str]()) for line in wanted]  # each with the extras that are asked for
    seen = set()
    for line, asked in queue:
        if (line, asked) in seen:
            continue
        seen.add((line, asked))
        try:
            need = Requirement(line)
        except InvalidRequirement:  # a path, which uv can install by itself
            continue
        if need.url or (
            need.marker and not any(need.marker.evaluate({"extra": e}) for e in ("", *asked))
        ):
            continue
        found = next(iter(distributions(name=need.name, path=[str(site)])), None)
        if found is None and (found := _ours(need)):
            _link(found, site)
        if found:
            queue += ((inner, frozenset(need.extras)) for inner in found.requires or ())


def _ours(need: Requirement) -> Distribution | None:
    ours = next(iter(distributions(name=need.name)), None)
    return ours if ours and need.specifier.contains(ours.version, prereleases=True) else None


def _link(distribution: Distribution, site: Path) -> None:
    """Hard-links a distribution into `site`.

    Through a symbolic link, uv could remove the original.
    """
    for file in distribution.files or ():
        original, copy = Path(str(file.locate())), site / file
        if ".." in file.parts or file.is_absolute() or copy.exists() or not original.is_file():
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(original, copy)
        except OSError:
            shutil.copy2(original, copy)
