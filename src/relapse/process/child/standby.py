"""This module keeps children that make their CUDA context while the job before theirs runs.

A context takes longer to make and drop than many a test takes to run, and no fork inherits one.
Only the driver is started: torch still sets up its allocator and generators when the repro asks.
"""

import ctypes
import os
import sys
from collections.abc import Mapping
from functools import partial
from multiprocessing.connection import Connection

from relapse.process.child.processes import Child
from relapse.process.tasks import Job

_COMPUTE_MODE = 20  # CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, which is 0 where contexts may coexist
_WAITING = 2  # a test takes an eager child, and then a compiled one


class Standby:
    """This holds the waiting children, for each setting of the driver's variables."""

    def __init__(self, private: Connection) -> None:
        self._private = private
        self._waiting: dict[frozenset[tuple[str, str]], list[Child]] = {}

    @property
    def pids(self) -> set[int]:
        return {child.pid for some in self._waiting.values() for child in some}

    def child_for(self, job: Job) -> Child:
        if not job.standby:
            return Child(self._private)
        settings = {name: value for name, value in job.env.items() if name.startswith("CUDA_")}
        waiting = self._waiting.setdefault(frozenset(settings.items()), [])
        while len(waiting) <= _WAITING:
            waiting.append(Child(self._private, partial(_make_context, settings)))
        return waiting.pop(0)


def _make_context(settings: Mapping[str, str]) -> bool:
    """Makes a CUDA context, and returns False if the GPU allows only one at a time.

    Errors are ignored, since torch repeats a failed call and says why.
    """
    if not sys.modules["torch"].version.cuda:
        return True
    os.environ.update(settings)
    driver, mode = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    driver.cuInit(0)
    driver.cuDeviceGetAttribute(ctypes.byref(mode), _COMPUTE_MODE, 0)
    if mode.value == 0:
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
    return mode.value == 0
