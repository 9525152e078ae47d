"""This module makes temporary folders, and sees that neither they nor their processes are left."""

import fcntl
import os
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from relapse.model.errors import RelapseError
from relapse.process.removal import remove_tree

_PREFIX = "relapse-run-"
_OWNED = ".owned"  # appears once the folder is locked
MARK = "RELAPSE_SCRATCH"  # in the environment of every process that belongs to a folder


class Scratch:
    """This is a folder, locked while its owner lives.

    A later run clears it if the owner could not.
    """

    def __init__(self) -> None:
        try:
            _refuse_unquotable(tempfile.gettempdir())
            _sweep()
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
            self._lock = os.open(self.path, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            (self.path / _OWNED).touch()
        except OSError as error:
            raise RelapseError(
                f"Cannot make a temporary folder: {error}. Free some space, or set TMPDIR."
            ) from None

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        _clear(self.path)
        os.close(self._lock)


def end_processes(folder: Path) -> None:
    """Ends whatever carries this folder's mark. SIGTERM comes first, so that g++ can clean up."""

    def marked() -> list[psutil.Process]:
        everyone = psutil.process_iter(["environ"])
        return [p for p in everyone if (p.info["environ"] or {}).get(MARK) == str(folder)]

    patience = time.monotonic() + 1
    while (found := marked()) and time.monotonic() < patience + 10:
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.terminate() if time.monotonic() < patience else process.kill()
        time.sleep(0.05)


def _refuse_unquotable(folder: str) -> None:
    if re.search(r"""[\s'"\\]""", folder):
        raise RelapseError(
            f"Inductor cannot compile C++ in {folder}, since it does not quote that path. "
            "Set TMPDIR to a folder with no space, quote or backslash in its path."
        )


def _clear(folder: Path) -> None:
    end_processes(folder)
    remove_tree(folder)


def _sweep() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # in use, somebody else's, or just cleared by another run
            descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
            try:
                if (folder / _OWNED).stat().st_uid == os.getuid():
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _clear(folder)
            finally:
                os.close(descriptor)
