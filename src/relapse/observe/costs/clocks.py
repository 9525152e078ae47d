"""This module has clocks that stand still while other work on the machine holds a thread up."""

import ctypes
import functools
import gc
import resource
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_SCHEDULER = Path("/proc/thread-self/schedstat")
_LIBC = ctypes.PyDLL(None)
_WORDS, _WIDTH = 4096, 8
_EMPTY_WORDS = ctypes.create_string_buffer(_WORDS * _WIDTH)
_PACE_EVERY = 0.02  # seconds


def queued() -> float:
    """Returns the seconds for which this thread has waited for a core, or 0 if nobody knows."""
    with suppress(OSError, IndexError, ValueError):
        return int(_SCHEDULER.read_bytes().split()[1]) / 1e9
    return 0.0


def pace() -> float:
    """Returns the seconds that this core now takes for a fixed piece of work.

    A core can run at half its speed for seconds on end, while its twin or another guest of the host
    is busy, and no clock leaves that out. The work is all libc's, so it is alike for every build.
    """

    def sorting() -> float:
        started = time.thread_time()
        _LIBC.qsort(_EMPTY_WORDS, _WORDS, _WIDTH, _LIBC.strcmp)
        return time.thread_time() - started

    return min(sorting(), sorting())  # the first may find the caches cold


@contextmanager
def taking_paces() -> Iterator[list[float]]:
    """Takes the pace now and then during a block.

    The garbage collector gives the occasions, since it runs often, and on the thread that works.
    """
    paces, latest = [pace()], time.monotonic()

    def take(*_: object) -> None:
        nonlocal latest
        if (now := time.monotonic()) > latest + _PACE_EVERY:
            latest = now
            paces.append(pace())

    gc.callbacks.append(take)
    try:
        yield paces
    finally:
        gc.callbacks.remove(take)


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
