"""This module tells, without seccomp, whether a run in place met an earlier run's files.

Only the program's own folders are looked at. A run is clear if it reads none of the files that
earlier runs changed there, and changes every one of them again.
"""

import ctypes
import os
import select
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from relapse.process import journal
from relapse.process.tasks import Access, Incident

_WAS_READ = 0x1 | 0x10  # IN_ACCESS and IN_CLOSE_NOWRITE
_SKIPPED = {"__pycache__", ".pytest_cache", ".git", "site-packages"}


class Unwatched:
    """This compares the files before and after a run.

    Make it just before, and finish it just after.
    """

    def __init__(self, access: Access) -> None:
        self._access, libc = access, ctypes.CDLL(None)
        records = journal.read(Path(access.written))
        paths = {record[1] for record in records if isinstance(record, tuple)}
        self._earlier = {path for path in paths if not Path(path).is_dir()}
        self._reads = libc.inotify_init1(os.O_CLOEXEC)
        self._watched = {
            libc.inotify_add_watch(self._reads, os.fsencode(file), _WAS_READ): file
            for file in self._earlier
        }
        self._before = dict(self._files())

    def finish(self) -> Incident | None:
        after = dict(self._files())
        changed = {file for file, _ in self._before.items() ^ after.items()}
        for file in changed - self._earlier:
            journal.append(self._access.written, (self._access.layers, file))
        met = sorted(self._earlier - changed)
        met += [self._watched[-1]] if -1 in self._watched else []  # it is gone, or was not watched
        if self._reads >= 0:
            if select.select([self._reads], [], [], 0)[0]:
                events = struct.iter_unpack("iIII", os.read(self._reads, 2**20))
                met += [self._watched[watch] for watch, what, _, _ in events if what & _WAS_READ]
            os.close(self._reads)
        return Incident("met", met[0]) if met else None

    def _files(self) -> Iterator[tuple[str, int]]:
        """Yields each folder, and each file but our own output with the time of its last change."""
        ours = [os.fstat(descriptor) for descriptor in (1, 2)]
        for home in self._access.own:
            for folder, folders, names in os.walk(home):
                yield folder, 0
                kept = (name for name in folders if name not in _SKIPPED)
                folders[:] = [n for n in kept if str(Path(folder, n)) not in self._access.passing]
                for file in (Path(folder, name) for name in names):
                    with suppress(OSError):
                        status = file.lstat()
                        if not any(os.path.samestat(status, own) for own in ours):
                            yield str(file), status.st_ctime_ns
