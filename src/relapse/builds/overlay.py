"""This module makes a throw-away torch: links to an install, with some files of our own.

Nothing may be written through a link, since that would reach the install. So a file is unlinked
before it is replaced, and Python keeps its bytecode elsewhere.

The tree is made anew for each run, but at the same path. Bytecode and Inductor's precompiled
headers go by path, and together take half a minute to make.
"""

import hashlib
import itertools
import os
import shutil
import subprocess
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from relapse.builds.layout import INCLUDE, PACKAGES
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.machine import Build
from relapse.process.environment import cache_folder

Edits = Mapping[str, bytes | None]  # by place, a file's path in the wheel; None deletes it

# Each of these folders is one link.
# The libraries must find their neighbours by `..`, and there are 9,000 headers.
_LINKED_WHOLE = ("torch/bin", "torch/lib", "torch/share", "torch/test", INCLUDE)
_FIND_TORCH = """\
import importlib.util, sys
sys.path[:] = filter(None, sys.path)
print(importlib.util.find_spec("torch").origin, end="")
"""


@dataclass(frozen=True)
class Overlay:
    base: Build
    install: Path  # the folder that holds the real `torch`
    slot: Path

    @property
    def root(self) -> Path:
        return self.slot / "tree"

    @property
    def build(self) -> Build:
        return replace(self.base, overlay=self.root)

    @property
    def env(self) -> dict[str, str]:
        """Returns what every process that imports the overlay must be given."""
        return {"PYTHONPYCACHEPREFIX": str(self.slot / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}

    def read(self, place: str) -> bytes | None:
        file = self.root / place
        return file.read_bytes() if file.is_file() else None

    def sources(self) -> Iterator[str]:
        """Returns the places of its Python files."""
        return (str(file.relative_to(self.root)) for file in self.root.rglob("*.py"))

    def write(self, edits: Edits) -> None:
        changed = {place: new for place, new in edits.items() if new != self.read(place)}
        for whole in _LINKED_WHOLE:
            if (self.root / whole).is_symlink() and any(p.startswith(f"{whole}/") for p in changed):
                (self.root / whole).unlink()
                self.mirror(whole)
        for place, content in changed.items():
            file = self.root / place
            file.unlink(missing_ok=True)
            # The install's own bytecode may be of the kind that never checks its source.
            for stale in self._bytecode(file.parent).glob(f"{file.stem}.*.pyc"):
                stale.unlink()
            if content is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
                # Bytecode knows its source by size and second alone, and an edit can share both
                # with another, or with the original. So the content chooses the second.
                second = zlib.crc32(content) >> 2
                os.utime(file, (second, second))
            else:
                with suppress(OSError):  # left empty, a folder would import as a namespace package
                    os.removedirs(file.parent)

    def _bytecode(self, folder: Path) -> Path:
        return self.slot / "bytecode" / folder.relative_to(folder.anchor)

    def mirror(self, place: str) -> None:
        """Links to each file in a folder of the install."""
        (self.root / place).mkdir(parents=True)
        for entry in os.scandir(self.install / place):
            inner = f"{place}/{entry.name}"
            if entry.name == "__pycache__":
                self._lend_bytecode(Path(entry), self._bytecode(self.root / place))
            elif entry.is_dir() and inner not in _LINKED_WHOLE:
                self.mirror(inner)
            else:
                (self.root / inner).symlink_to(entry.path)

    @staticmethod
    def _lend_bytecode(theirs: Path, ours: Path) -> None:
        """Links to the install's bytecode.

        Python replaces a stale file by renaming, so it never writes through these links.
        """
        ours.mkdir(parents=True, exist_ok=True)
        for name in set(os.listdir(theirs)) - set(os.listdir(ours)):  # noqa: PTH208
            (ours / name).symlink_to(theirs / name)


@contextmanager
def overlay_of(build: Build) -> Iterator[Overlay]:
    """Yields an overlay in which nothing is changed yet."""
    install = _find_install(build)
    _forget_removed_installs()
    with _slot(install) as slot:
        overlay = Overlay(build, install, slot)
        shutil.rmtree(overlay.root, ignore_errors=True)  # what a killed run left
        try:
            for package in PACKAGES:
                if (install / package).is_dir():
                    overlay.mirror(package)
            yield overlay
        finally:
            shutil.rmtree(overlay.root, ignore_errors=True)


def _find_install(build: Build) -> Path:
    try:
        said = subprocess.run(
            [build.python, "-B", "-c", _FIND_TORCH], stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise RelapseError(
            f"Cannot run {build.python}: {error.strerror}. Name a Python interpreter."
        ) from None
    origin = Path(os.fsdecode(said.stdout).rpartition("\n")[2])
    if origin.name != "__init__.py":
        raise CannotTell(f"{build.label} has no torch. Name a build with --build or --python.")
    if build.home and not origin.is_relative_to(build.home):
        raise RelapseError(
            f"{build.label} finds torch in {origin.parent}. Take that one off PYTHONPATH."
        )
    return origin.absolute().parents[1]


@contextmanager
def _slot(install: Path) -> Iterator[Path]:
    """Locks and yields the first of this install's folders that no other run holds."""
    key = hashlib.sha256(bytes(install)).hexdigest()[:12]
    for number in itertools.count():
        slot = cache_folder("overlays") / f"{key}-{number}"
        with suppress(Timeout):
            held = _lock(slot).acquire()
            break
    with held:
        slot.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            (slot / "install").symlink_to(install)
        yield slot


def _forget_removed_installs() -> None:
    for slot in cache_folder("overlays").glob("*-*"):
        if slot.is_dir() and not (slot / "install").exists():
            with suppress(Timeout), _lock(slot):
                shutil.rmtree(slot, ignore_errors=True)


def _lock(slot: Path) -> FileLock:
    return FileLock(slot.with_suffix(".lock"), timeout=0)
