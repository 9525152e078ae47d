"""This module finds wheels of torch by their file names."""

import functools
import itertools
import zipfile
from pathlib import Path

from packaging.tags import Tag, sys_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from relapse.builds.source import NIGHTLY_INDEX, Source, say
from relapse.model.errors import CannotTell, RelapseError


def version_of(filename: str) -> Version | None:
    """Returns the version of a wheel of torch that this Python can install, or else None."""
    try:
        name, version, _, tags = parse_wheel_filename(filename)
    except InvalidWheelFilename:
        return None
    return version if name == "torch" and tags & _supported_tags() else None


@functools.cache
def _supported_tags() -> frozenset[Tag]:
    return frozenset(sys_tags())


def from_file(path: Path, index: str | None = None) -> Source:
    if not path.is_file():
        raise RelapseError(f"{path} is not a file. Give the path of a wheel of torch.")
    if version_of(path.name) is None:
        raise RelapseError(
            f"By its name, {path.name} is no wheel of torch for this Python and machine "
            f"({next(sys_tags())}). Get one that is, and keep its name."
        )
    if not zipfile.is_zipfile(path):
        raise CannotTell(f"{path} is cut short, or is no wheel. Fetch it again.")
    return _source(path, index)


def in_folder(folder: Path, flavour: str | None, index: str | None) -> list[Source]:
    """Returns the wheels in a folder, oldest first.

    Releases, nightlies and source builds have no order among one another.
    """
    if not folder.is_dir():
        raise RelapseError(f"{folder} is not a folder. Give the one that holds the wheels.")
    found = {}
    for path in sorted(folder.glob("torch-*.whl")):
        if (version := version_of(path.name)) and flavour in (None, version.local):
            found[path] = version
        else:
            say(f"note: left out {path.name}, which is for another Python, machine or flavour")

    kinds = {_kind(version) for version in found.values()}
    if len(kinds) > 1:
        raise RelapseError(
            f"{folder} mixes {' and '.join(sorted(kinds))}, which come from different branches "
            "and have no order. Keep one kind in it."
        )
    if kinds == {"source builds"}:
        paths = sorted(found, key=lambda path: (found[path].release, path.stat().st_mtime_ns))
        say(f"note: ordered by their files' times: {', '.join(str(found[p]) for p in paths)}")
    else:
        paths = sorted(found, key=lambda path: (found[path].dev or 0, found[path]))
        for one, other in itertools.pairwise(paths):
            if found[one].public == found[other].public:
                raise RelapseError(
                    f"{one.name} and {other.name} are the same version. Choose with --flavour, "
                    "or take one out."
                )
    return [_source(path, index) for path in paths]


def _kind(version: Version) -> str:
    if version.is_devrelease:
        return "nightlies"
    return "source builds" if version.pre == ("a", 0) else "releases"


def _source(path: Path, index: str | None) -> Source:
    status, version = path.stat(), version_of(path.name)
    if version and version.is_devrelease and version.local not in (None, "cpu"):
        index = index or f"{NIGHTLY_INDEX}/{version.local}"  # no other has the Triton that it pins
    return Source(
        version=str(version),
        wheel=path.absolute().as_uri(),
        index=index,
        stamp=f"{status.st_size} {status.st_mtime_ns}",
    )
