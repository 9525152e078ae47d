"""This module has clocks that stand still while other work on the machine holds a thread up."""

import functools
import resource
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_SCHEDULER = Path("/proc/thread-self/schedstat")


def queued() -> float:
    """Returns the seconds for which this thread has waited for a core, or 0 if nobody knows."""
    with suppress(OSError, IndexError, ValueError):
        return int(_SCHEDULER.read_bytes().split()[1]) / 1e9
    return 0.0


class CompileClock:
    """Tells the time that a thread's work would have taken on a core of its own.

    How long g++ waited for a core is not known, so a wait for a process counts as its CPU time.
    """

    def __init__(self) -> None:
        self._thread = threading.local()
        for name in ("communicate", "wait"):
            setattr(subprocess.Popen, name, self._left_out(getattr(subprocess.Popen, name)))

    def now(self) -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return self._own() + children.ru_utime + children.ru_stime

    def _own(self) -> float:
        return time.perf_counter() - queued() - float(getattr(self._thread, "waited", 0.0))

    def _left_out(self, real: Any) -> Any:
        @functools.wraps(real)
        def waiting(*args: Any, **kwargs: Any) -> Any:
            before = self._own() - time.thread_time()
            try:
                return real(*args, **kwargs)
            finally:
                blocked = self._own() - time.thread_time() - before
                self._thread.waited = getattr(self._thread, "waited", 0.0) + blocked

        return waiting
