"""This module reads how much memory a process holds, on the host and on its GPUs."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE, _MOST_ON_HEAP, _NEVER = 2**16, 2**25, 2**31 - 1
_RESET_PEAK = "5"


class Usage(NamedTuple):
    peak: int  # bytes, since the reading before
    held: int


def keep_what_is_freed() -> None:
    """Has malloc use freed memory again, as it otherwise does only if the heap happens to allow it.

    Equal builds could differ twofold in run time, through the page faults of their tensors.
    """
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _MOST_ON_HEAP)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, _NEVER)


def devices_in_use() -> list[int]:
    """Lists the GPUs on which torch has memory, without making a context on any other."""
    indices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
    return [index for index in indices if torch.cuda.max_memory_reserved(index)]


def on_devices() -> Usage:
    """Reads the bytes of the tensors on the GPUs, which torch's allocator knows exactly."""
    devices = devices_in_use()
    peak = sum(map(torch.cuda.max_memory_allocated, devices))
    for device in devices:
        torch.cuda.reset_peak_memory_stats(device)
    return Usage(peak, sum(map(torch.cuda.memory_allocated, devices)))


class HostMemory:
    """Reads the resident memory that is not the build's own, as its libraries and compiler are.

    `fault` says why this kernel's figures cannot be used, if they cannot.
    """

    def __init__(self) -> None:
        self.fault = ""
        self._libc = ctypes.CDLL(None)
        # Or else malloc keeps freed tensors for itself, and how many depends on their order.
        with suppress(AttributeError):
            self._libc.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        self._earlier_peak = 0
        self._at_rest = self._trimmed().held

    def read(self) -> Usage:
        peak, held = self._resident()
        peak, self._earlier_peak = max(peak - self._at_rest, self._earlier_peak), 0
        return Usage(peak, held - self._at_rest)

    @contextmanager
    def excusing(self) -> Iterator[None]:
        """Takes what a block uses and keeps for the build's own."""
        self._earlier_peak = self.read().peak
        before = self._trimmed().held
        try:
            yield
        finally:
            self._at_rest += self._trimmed().held - before

    def _trimmed(self) -> Usage:
        with suppress(AttributeError):
            self._libc.malloc_trim(0)
        return self._resident()

    def _resident(self) -> Usage:
        try:
            status = Path("/proc/self/status").read_text(errors="replace")
            Path("/proc/self/clear_refs").write_text(_RESET_PEAK)
            size = {name: int(kb) * 1024 for name, kb in re.findall(r"(\w+):\s+(\d+) kB", status)}
            return Usage(size["VmHWM"] - size["RssFile"], size["VmRSS"] - size["RssFile"])
        except (OSError, KeyError) as error:
            self.fault = f"this kernel does not tell a process's peak memory ({error!r})"
            return Usage(0, 0)
