"""This module reads how much memory a process holds, on the host and on its GPUs."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import torch

_M_MMAP_THRESHOLD, _LARGE = -3, 2**16
_RESET_PEAK = "5"


class Usage(NamedTuple):
    peak: int  # bytes, since the reading before
    held: int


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
