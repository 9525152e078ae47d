"""This module makes an environment for a build of torch, or takes the one that the cache has."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from packaging.specifiers import SpecifierSet

from relapse.builds import lending, web
from relapse.builds.cache import GB, SCHEMA, Cache, CachedBuild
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
    """Yields the build, which nothing removes until the block ends.

    Raises CannotTell if it cannot be installed.
    """
    cache = Cache()
    entry = _entry(cache, source, packages)
    with cache.using(entry):
        if not entry.is_whole:
            with cache.changing() as lock:
                if not entry.is_whole:  # another command may have made it while we waited
                    _make(entry, source, packages, cache, lock)
        entry.touch()
        yield Build(entry.python, f"torch {source.version}", home=entry.environment)


def is_cached(source: Source, packages: tuple[str, ...]) -> bool:
    return _entry(Cache(), source, packages).is_whole


def _entry(cache: Cache, source: Source, packages: tuple[str, ...]) -> CachedBuild:
    key = repr(
        (SCHEMA, source, sorted({*_ALWAYS, *packages}), sys.base_prefix, sys.version_info[:2])
    )
    if packages and source.index:  # a build under the shorter key took these from PyTorch's index
        key += "ordinary"
    return CachedBuild(
        cache.folder / f"{source.version}-{hashlib.sha256(key.encode()).hexdigest()[:8]}"
    )


def _make(
    entry: CachedBuild, source: Source, packages: tuple[str, ...], cache: Cache, lock: int
) -> None:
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
        (_install_offline if web.is_offline() else _download)(entry, source, packages, uv)
        _check_version(entry, source)
        (entry.site / "relapse-bytecode.pth").write_text(_WRITE_BYTECODE)
        entry.touch()
    finally:
        if not entry.is_whole:
            entry.clear()
    for removed in cache.shrink(cache.limit):
        say(f"removed torch {removed.version} from the cache")


def _borrow(entry: CachedBuild, source: Source, uv: Uv) -> bool:
    """Links a release from the user's own uv cache, if it is there. That cache is never pruned."""
    with suppress(CannotTell, CannotWrite):
        uv.make_environment(entry.environment)
        uv.install(entry.python, [source.requirement], source.index, "--offline")
        return True
    return False


def _download(entry: CachedBuild, source: Source, packages: tuple[str, ...], uv: Uv) -> None:
    for left in reversed(range(_DOWNLOAD_TRIES)):
        try:
            if source.index:
                _install_ordinary(entry, packages, uv)
            uv.install(entry.python, [source.requirement, *_ALWAYS, *packages], source.index)
            return
        except CannotTell as error:
            if not left or isinstance(error, Unsatisfiable):
                raise type(error)(f"torch {source.version} did not install: {error}") from None
            say(f"that failed; trying again: {error}")


def _install_ordinary(entry: CachedBuild, packages: tuple[str, ...], uv: Uv) -> None:
    """These go in first, so that PyTorch's index is left to give torch and what that requires.

    It is still asked first for those, so no other index can slip in a package of the same name.
    """
    try:
        uv.install_ordinary(entry.python, [*_ALWAYS, *packages])
    except Unsatisfiable:  # PyTorch's index may have what the user's lacks
        for package in (*_ALWAYS, *packages):
            with suppress(Unsatisfiable):
                uv.install_ordinary(entry.python, [package])
    except (CannotTell, web.NeedsCredentials) as error:
        if packages:
            raise
        say(f"note: taking numpy and setuptools from torch's index, since yours failed: {error}")


def _install_offline(entry: CachedBuild, source: Source, packages: tuple[str, ...], uv: Uv) -> None:
    """Installs from earlier downloads and the wheel's folder, or else from our own environment."""
    beside = ("--find-links", source.wheel.rpartition("/")[0]) if source.wheel else ()
    rest = [*_ALWAYS, *packages]
    try:
        with suppress(CannotTell):
            return uv.install(entry.python, [source.requirement, *rest], None, *beside)
        uv.install(entry.python, [source.requirement], source.index, "--no-deps")
        lending.lend(entry.site, ["torch", *rest])
        uv.install(entry.python, [source.requirement, *rest], source.index, *beside)
    except CannotTell as error:
        raise CannotTell(
            f"torch {source.version} did not install under --offline. Use it once with the "
            f"network, or put the wheels that it needs beside its own. {error}"
        ) from None


def _check_version(entry: CachedBuild, source: Source) -> None:
    """Raises CannotTell if another version was installed.

    An override in the user's uv settings replaces the version that we ask for.
    """
    found = [name.removeprefix("torch-") for name in entry.installed if name.startswith("torch-")]
    if not any(SpecifierSet(f"=={source.version}").filter(found, prereleases=True)):
        raise CannotTell(
            f"uv installed torch {', '.join(found)} when asked for {source.version}; "
            "take torch out of uv's overrides"
        )
