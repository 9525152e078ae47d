"""This module keeps the cached builds: who may use one, which are whole, and which go first.

A build's folder is ours if it holds `relapse-build.json`, and whole if it holds `ready`. Whoever
uses a build shares its lock. Whoever changes the cache holds the lock of the whole, and removes a
build only after taking that build's lock alone. The kernel frees the locks of a killed command.
"""

import fcntl
import json
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from relapse.builds.source import say
from relapse.builds.uv import Uv
from relapse.model.errors import RelapseError
from relapse.process.environment import cache_folder

SCHEMA = 1
GB = 10**9
DEFAULT_LIMIT_GB = 50
_MARK = "relapse-build.json"
_DAMAGE = (OSError, ValueError, KeyError, TypeError, RecursionError)

Files = dict[int, int]  # bytes by inode, since builds share files through hard links


@dataclass(frozen=True)
class CachedBuild:
    """This is one build's folder in the cache, which need not exist yet."""

    folder: Path

    @property
    def environment(self) -> Path:
        return self.folder / "env"

    @property
    def python(self) -> Path:
        return self.environment / "bin" / "python"

    @property
    def site(self) -> Path:
        return next(self.environment.glob("lib/*/site-packages"), self.environment)

    @property
    def wheel(self) -> str | None:
        """Returns the address that its torch came from, without any password."""
        for record in self.site.glob("torch-*.dist-info/direct_url.json"):
            with suppress(*_DAMAGE):
                return str(json.loads(record.read_bytes())["url"])
        return None

    @property
    def is_whole(self) -> bool:
        parts = (self.folder / "ready", self.python, self.site / "torch/__init__.py")
        return all(part.exists() for part in parts)

    @property
    def last_used(self) -> float:
        with suppress(FileNotFoundError):
            return (self.folder / "ready").stat().st_mtime
        return 0

    @property
    def packages(self) -> list[str]:
        """Returns what --with added. A damaged mark names none."""
        with suppress(*_DAMAGE):
            return [
                p
                for p in json.loads((self.folder / _MARK).read_bytes())["with"]
                if isinstance(p, str)
            ]
        return []

    @property
    def version(self) -> str:
        return self.folder.name.rpartition("-")[0]

    @property
    def installed(self) -> set[str]:
        """Returns the names of its distributions, such as `torch-2.13.0+cpu`."""
        return {info.stem for info in self.site.glob("*.dist-info")}

    def begin(self, packages: tuple[str, ...]) -> None:
        self.clear()
        self.folder.mkdir(exist_ok=True)
        (self.folder / _MARK).write_text(json.dumps({"schema": SCHEMA, "with": packages}))

    def touch(self) -> None:
        """Declares it whole, and used just now."""
        (self.folder / "ready").touch()

    def clear(self) -> None:
        """Removes it.

        If we are killed halfway, what is left is still marked as ours and as broken.
        """
        (self.folder / "ready").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(self.environment)
        (self.folder / _MARK).unlink(missing_ok=True)
        with suppress(OSError):  # whatever else is in there is not ours
            self.folder.rmdir()


class Cache:
    def __init__(self) -> None:
        self.folder = cache_folder("builds").resolve()
        self.downloads = self.folder / "relapse-downloads"
        self.limit = _limit()
        self._locks = cache_folder("locks")

    def entries(self) -> list[CachedBuild]:
        """Returns the cached builds, the least recently used first."""
        marked = (mark.parent for mark in self.folder.glob(f"*/{_MARK}"))
        found = (CachedBuild(folder) for folder in marked if not folder.is_symlink())
        return sorted(found, key=lambda entry: entry.last_used)

    @contextmanager
    def using(self, entry: CachedBuild) -> Iterator[None]:
        with self._lock_file(entry.folder.name) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            yield

    @contextmanager
    def changing(self) -> Iterator[int]:
        with self._lock_file("builds") as lock:
            if not _take(lock):
                say("waiting for another command to finish with the build cache")
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield lock

    def in_use(self, entry: CachedBuild) -> bool:
        with self._lock_file(entry.folder.name) as lock:
            return not _take(lock)

    def sizes(self) -> tuple[dict[CachedBuild, int], int]:
        """Returns the bytes of each build, and their total, where a shared file counts once."""
        files = {entry: _files(entry.folder) for entry in self.entries()}
        whole = _files(self.downloads)
        for own in files.values():
            whole |= own
        return {entry: sum(own.values()) for entry, own in files.items()}, sum(whole.values())

    def prune(self, wanted: Callable[[CachedBuild], bool]) -> list[CachedBuild]:
        """Removes the builds that are not `wanted`, but for those in use.

        Call it inside `changing`.
        """
        removed = [entry for entry in self.entries() if not wanted(entry) and self._remove(entry)]
        self._drop_unused_downloads()
        return removed

    def shrink(self, limit: float) -> list[CachedBuild]:
        """Removes what is broken, then the least recently used. Call it inside `changing`."""
        removed = self.prune(lambda entry: entry.is_whole)
        files = {entry: _files(entry.folder) for entry in self.entries()}
        owners = Counter(inode for own in files.values() for inode in own)
        size = sum({inode: n for own in files.values() for inode, n in own.items()}.values())
        for entry, own in files.items():
            if size > limit and self._remove(entry):
                removed.append(entry)
                owners.subtract(own.keys())
                size -= sum(n for inode, n in own.items() if not owners[inode])
        if removed:
            self._drop_unused_downloads()
        return removed

    def make_room(self, needed: int, purpose: str) -> None:
        """Sees that the disk has `needed` bytes free, at the cost of old builds if that will do."""
        if (lack := needed - shutil.disk_usage(self.folder).free) <= 0:
            return
        if (size := self.sizes()[1]) >= lack:
            for entry in self.shrink(size - lack):
                say(f"removed torch {entry.version} from the cache, since the disk is nearly full")
        if (free := shutil.disk_usage(self.folder).free) < needed:
            raise RelapseError(
                f"{purpose} needs about {needed / GB:.1f} GB, and {self.folder} has "
                f"{free / GB:.1f} GB free. Free some space, set RELAPSE_CACHE to a folder on "
                "another disk, or take smaller wheels with --flavour cpu."
            )

    def _remove(self, entry: CachedBuild) -> bool:
        with self._lock_file(entry.folder.name) as lock:
            if free := _take(lock):
                entry.clear()
            return free

    def _drop_unused_downloads(self) -> None:
        """Drops the downloads that no build has.

        The rest stay, so that the next build can share them.
        """
        if not self.downloads.exists():
            return
        if used := {name for entry in self.entries() for name in entry.installed}:
            held = {info.stem for info in self.downloads.glob("archive-*/*/*.dist-info")}
            Uv(self.downloads).forget(sorted({name.partition("-")[0] for name in held - used}))
        else:
            shutil.rmtree(self.downloads)

    @contextmanager
    def _lock_file(self, name: str) -> Iterator[int]:
        lock = os.open(self._locks / name, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            yield lock
        finally:
            os.close(lock)


def _take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _files(folder: Path) -> Files:
    found = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # Python writes bytecode under a temporary name
                status = os.lstat(f"{parent}/{name}")
                found[status.st_ino] = status.st_size
    return found


def _limit() -> float:
    text = os.environ.get("RELAPSE_BUILDS_GB") or str(DEFAULT_LIMIT_GB)
    with suppress(ValueError):
        if 0 <= float(text) < float("inf"):
            return float(text) * GB
    raise RelapseError(f"RELAPSE_BUILDS_GB is {text!r}. Set it to a number of GB, such as 50.")
