"""Make an environment for a build of torch, or take the one that the cache has."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from packaging.specifiers import SpecifierSet

from relapse.builds import web
from relapse.builds.cache import GB, SCHEMA, Cache, Entry
from relapse.builds.source import Source, say
from relapse.builds.uv import CannotWrite, Unsatisfiable, Uv
from relapse.model.errors import CannotTell
from relapse.model.machine import Build

# Scripts expect numpy. torch 2.9 and 2.10 need setuptools for a C++ kernel, and may not say so.
_ALWAYS = ("numpy", "setuptools")
_DOWNLOAD_TRIES = 3
# A build's size is known only once it is here. GPU builds bring several GB of libraries.
_ROOM_FOR_CPU, _ROOM_FOR_GPU = 2 * GB, 8 * GB
# Without bytecode every process spends many seconds on importing torch, and compiling all of
# torch beforehand would be mostly waste. Python runs this line at start-up.
_WRITE_BYTECODE = "import sys; sys.dont_write_bytecode = False\n"


@contextmanager
def environment(source: Source, packages: tuple[str, ...] = ()) -> Iterator[Build]:
    """Nothing removes the build until the block ends. CannotTell if it cannot be installed."""
    cache = Cache()
    key = repr(
        (SCHEMA, source, sorted({*_ALWAYS, *packages}), sys.base_prefix, sys.version_info[:2])
    )
    entry = Entry(cache.folder / f"{source.version}-{hashlib.sha256(key.encode()).hexdigest()[:8]}")
    with cache.using(entry):
        if not entry.is_whole:
            with cache.changing() as lock:
                if not entry.is_whole:  # another command may have made it while we waited
                    _make(entry, source, packages, cache, lock)
        entry.touch()
        yield Build(entry.python, f"torch {source.version}", home=entry.environment)


def _make(entry: Entry, source: Source, packages: tuple[str, ...], cache: Cache, lock: int) -> None:
    if source.wheel and web.is_remote(source.wheel) and not web.exists(source.wheel):
        raise CannotTell(f"the index lists torch {source.version}, but refuses its wheel")
    say(f"installing torch {source.version}")
    uv = Uv(cache.downloads, lock)
    try:
        entry.begin(packages)
        if source.wheel or not _borrow(entry, source, Uv(lock=lock)):
            room = _ROOM_FOR_CPU if source.version.endswith("+cpu") else _ROOM_FOR_GPU
            cache.make_room(room, f"Installing torch {source.version}")
            uv.make_environment(entry.environment)
        _download(entry, source, packages, uv)
        _check_version(entry, source)
        for site in entry.environment.glob("lib/*/site-packages"):
            (site / "relapse-bytecode.pth").write_text(_WRITE_BYTECODE)
        entry.touch()
    finally:
        if not entry.is_whole:
            entry.clear()
    for removed in cache.shrink(cache.limit):
        say(f"removed torch {removed.version} from the cache")


def _borrow(entry: Entry, source: Source, uv: Uv) -> bool:
    """Link a release from the user's own uv cache, if it is there. That cache is never pruned."""
    with suppress(CannotTell, CannotWrite):
        uv.make_environment(entry.environment)
        uv.install(entry.python, [source.requirement], source.index, "--offline")
        return True
    return False


def _download(entry: Entry, source: Source, packages: tuple[str, ...], uv: Uv) -> None:
    for left in reversed(range(_DOWNLOAD_TRIES)):
        try:
            uv.install(entry.python, [source.requirement, *_ALWAYS, *packages], source.index)
            return
        except CannotTell as error:
            if not left or isinstance(error, Unsatisfiable):
                raise type(error)(f"torch {source.version} did not install: {error}") from None
            say(f"that failed; trying again: {error}")


def _check_version(entry: Entry, source: Source) -> None:
    """An override in the user's uv settings replaces the version that we ask for."""
    found = [name.removeprefix("torch-") for name in entry.installed if name.startswith("torch-")]
    if not any(SpecifierSet(f"=={source.version}").filter(found, prereleases=True)):
        raise CannotTell(
            f"uv installed torch {', '.join(found)} when asked for {source.version}; "
            "take torch out of uv's overrides"
        )
