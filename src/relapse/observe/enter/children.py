"""This module follows a program into the Python processes that it starts."""

import ctypes
import functools
import inspect
import mmap
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from relapse.model.trace import Unseen
from relapse.observe.session import VARIABLE, Session

_STARTUP = str(Path(__file__).with_name("startup"))
_PLUGIN = "relapse.observe.enter.pytest_hooks"
_LAUNCHES = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn")
# These are its workers for compiling and for autotuning, and its probe of vector extensions.
_INDUCTORS_OWN = re.compile(rb"/torch/_inductor/|from ctypes import cdll\s+cdll\.LoadLibrary")
_LOOK_EVERY = 0.2  # seconds; importing torch takes several times as long


class Children:
    """Has each interpreter that this process starts join the session, and names any that does not.

    One may escape through a shell or through `python -I`, where no variable of ours reaches it.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._watcher: threading.Thread | None = None
        mark(session.file)

    def follow(self) -> None:
        pass_down(self._joining)
        sys.addaudithook(self._on_event)

    def _joining(self, env: Mapping[str, str]) -> dict[str, str]:
        plugins = _with_first(env.get("PYTEST_PLUGINS", ""), _PLUGIN, ",")
        return joining(VARIABLE, self._session.file, env) | {"PYTEST_PLUGINS": plugins}

    def _on_event(self, event: str, _: object) -> None:
        """Starts the thread that looks for escaped processes, once the program launches one.

        Only the eager run keeps this watch, since there no compiler starts processes of its own.
        """
        if event not in _LAUNCHES or not self._session.is_recording or _is_torchs_own_launch():
            return
        if not (self._watcher and self._watcher.is_alive()):
            self._watcher = threading.Thread(target=self._watch, daemon=True)
            self._watcher.start()

    def _watch(self) -> None:
        while True:
            time.sleep(_LOOK_EVERY)
            for unseen in escaped(self._session.file):
                return self._session.write(unseen)


def joining(variable: str, file: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Returns what `env` needs for an interpreter to join the session that is in `file`."""
    path = _with_first(env.get("PYTHONPATH", ""), _STARTUP, os.pathsep)
    return {variable: str(file), "PYTHONPATH": path}


def pass_down(needed: Callable[[Mapping[str, str]], Mapping[str, str]]) -> None:
    """Adds variables to this process's environment, and to any that the program gives a child."""
    os.environ.update(needed(os.environ))
    start, signature = subprocess.Popen.__init__, inspect.signature(subprocess.Popen.__init__)

    @functools.wraps(start)
    def start_joined(*args: Any, **kwargs: Any) -> None:
        given = signature.bind(*args, **kwargs)
        if given.arguments.get("env") is not None and not _is_torchs_own_launch():
            env = {os.fsdecode(k): os.fsdecode(v) for k, v in given.arguments["env"].items()}
            given.arguments["env"] = {**env, **needed(env)}
        start(*given.args, **given.kwargs)

    subprocess.Popen.__init__ = start_joined  # type: ignore[method-assign]


def mark(file: Path) -> None:
    """Maps the session's file, by which /proc shows that this process has joined."""
    with file.open("rb") as opened:
        mapped = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
    # Python would unmap it on shutting down, and the process would seem to have escaped.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(mapped))


def escaped(file: Path) -> Iterator[Unseen]:
    """Names each process below this one that has loaded torch without joining the session."""
    joined = bytes(file.resolve())
    for process in _descendants(Path("/proc/self")):
        with suppress(OSError):
            loaded = (process / "maps").read_bytes()
            if b"libtorch_python" in loaded and joined not in loaded:
                words = (process / "cmdline").read_bytes().replace(b"\0", b" ")
                if words and not _INDUCTORS_OWN.search(words):  # an ended process has none
                    name = f"the process `{os.fsdecode(words).strip():.200}`"
                    yield Unseen(name, "loaded torch out of Relapse's sight")


def _with_first(parts: str, ours: str, separator: str) -> str:
    theirs = (part for part in parts.split(separator) if part not in ("", ours))
    return separator.join((ours, *theirs))


def _is_torchs_own_launch() -> bool:
    """Says whether the compiler is starting one of its tools. torchrun starts the program."""
    frame: Any = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") in ("subprocess", __name__):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).startswith(("torch._", "torch.utils", "triton"))


def _descendants(process: Path) -> Iterator[Path]:
    parents: dict[str, list[Path]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parent = stat.read_bytes().rpartition(b")")[2].split()[1].decode()
            parents.setdefault(parent, []).append(stat.parent)
    queue = list(parents.get(process.resolve().name, ()))
    for child in queue:
        yield child
        queue += parents.get(child.name, ())
