"""This module makes every call of uv."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from relapse.builds import pip_config, uv_settings, web
from relapse.builds.source import COMPANIONS
from relapse.builds.uv_settings import INDEX_VARIABLES, UvRequest
from relapse.model.errors import CannotTell, RelapseError


class Unsatisfiable(CannotTell):
    """This says that the indexes answered, and have nothing that fits.

    Trying again will not help.
    """


class CannotWrite(RelapseError):
    """This says that the disk is full, or the folder is not ours to write to."""


class Uv:
    """This runs uv, which downloads into `downloads`, or else into the user's own cache.

    It inherits the open file `lock`, so that the lock outlives us if we are killed and uv is not.
    """

    def __init__(self, downloads: Path | None = None, lock: int | None = None) -> None:
        self._cache = ["--cache-dir", str(downloads)] if downloads else []
        self._kept_open = [] if lock is None else [lock]

    def make_environment(self, folder: Path) -> None:
        self._run("venv", "--clear", "--no-project", "--python", sys.executable, str(folder))

    def install(
        self, python: Path, requirements: Sequence[str], index: str | None, *flags: str
    ) -> None:
        # Symbolic links, which a user may have chosen, would break when the downloads are pruned.
        how = ("--python", str(python), "--link-mode", "hardlink", *flags)
        self._resolve(("install", *how, "-r", "-"), requirements, index)

    def install_ordinary(self, python: Path, requirements: Sequence[str]) -> None:
        """Installs from the user's own index alone, and without torch or its companions."""
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as overrides:
            overrides.writelines(f"{name} ; sys_platform == 'none'\n" for name in COMPANIONS)
            overrides.flush()
            self.install(python, requirements, None, "--upgrade", "--override", overrides.name)

    def newest(self, requirement: str, index: str | None, python: str | None = None) -> str | None:
        """Returns the newest version that fits this Python, or the one named.

        It downloads no wheel.
        """
        target = ("--python-version", python) if python else ()
        try:
            pinned = self._compile(requirement, index, *target, "--no-annotate")
        except Unsatisfiable:
            return None
        return pinned.rpartition("==")[2].strip()

    def restricts(self, package: str, index: str | None) -> bool:
        """Says whether the user's settings may hide some versions of a package from `newest`."""
        with suppress(Unsatisfiable):
            # The comment on a pin names each constraint and override that bore on it.
            if re.search(r"#.* (-c|--override) ", self._compile(package, index)):
                return True
        return bool(os.environ.get("UV_EXCLUDE_NEWER"))

    def forget(self, packages: Sequence[str]) -> None:
        """Drops these packages from the downloads, with whatever an interrupted one left."""
        if packages:
            self._run("cache", "clean", *packages)
        self._run("cache", "prune")

    def _compile(self, requirement: str, index: str | None, *flags: str) -> str:
        how = ("--no-deps", "--only-binary", ":all:", "--prerelease", "disallow", "--no-cache")
        bare = ("--no-header", "--resolution", "highest", "--python", sys.executable)
        return self._resolve(("compile", "-", *how, *bare, *flags), [requirement], index)

    def _resolve(self, command: Sequence[str], wanted: Sequence[str], index: str | None) -> str:
        return self._run("pip", *command, lines=[*pip_config.index_lines(), *wanted], first=index)

    def _run(self, *arguments: str, lines: Sequence[str] = (), first: str | None = None) -> str:
        """Runs uv with `lines` as its input. It asks the index `first` before any other."""
        from uv import find_uv_bin  # here, so that a checkout runs its cases without uv

        flags = ["--color", "never", "--no-progress", *self._cache]
        with tempfile.TemporaryDirectory() as scratch:
            offline = {"UV_OFFLINE": "1"} if web.is_offline() else {}
            variables = uv_settings.unpinned(pip_config.variables(Path(scratch))) | offline
            request = UvRequest(variables, lines=lines)
            if first:
                request = uv_settings.with_first(first, request, Path(scratch))
            done = subprocess.run(
                [find_uv_bin(), *flags, *arguments, *request.flags],
                input="\n".join(request.lines),
                env=request.variables,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                pass_fds=self._kept_open,
            )
        if done.returncode < 0:
            why = signal.strsignal(-done.returncode)
            raise RelapseError(f"uv was stopped ({why}). See to memory and disk, and try again.")
        if done.returncode:
            raise _trouble(done.stderr)
        return done.stdout


def index_settings() -> str:
    """Returns a text that changes when the user points uv or pip at another index."""
    return repr([*pip_config.index_lines(), *map(os.environ.get, INDEX_VARIABLES)])


def _trouble(stderr: str) -> RelapseError:
    complaint = re.search(r"(error:|\N{MULTIPLICATION SIGN}) (.*)", stderr, re.DOTALL)
    said = " ".join(re.sub(r"[\u2500-\u25ff]", " ", complaint[2] if complaint else stderr).split())
    if re.search("No space left|quota exceeded|Read-only file system|Permission denied", said):
        return CannotWrite(
            f"Cannot write to the build cache: {said[:600]}. Free some space, as with "
            "`relapse builds prune`, or set RELAPSE_CACHE."
        )
    if "401 Unauthorized" in said:  # uv goes on as if that index had nothing
        index = re.search(r"https?://[^\s`()]+", said)
        return web.NeedsCredentials(index[0] if index else "An index")
    return (Unsatisfiable if "No solution found" in said else CannotTell)(said[:900])
