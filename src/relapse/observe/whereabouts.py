"""This module names the part of a program that is running, in the same way in each of its runs."""

import multiprocessing
import os
import sys
import threading
from typing import Any, NamedTuple

OWN_THREAD = "relapse-replay"
CELL = "RELAPSE_CELL"  # the variable that names a notebook's cell, as pytest's names its test


class Place(NamedTuple):
    name: str  # "tests/test_a.py::test_b, rank 1"; empty for the main process of a script
    is_rank: bool
    is_concurrent: bool  # it may be handed its work in another order next time


def place(is_main: bool) -> Place:
    process = rank() or (
        f"rank {os.environ['RANK']}" if "RANK" in os.environ and not is_main else ""
    )
    is_worker = "PYTEST_XDIST_WORKER" in os.environ and not multiprocessing.parent_process()
    is_child = not (process or is_main or is_worker)
    # `torch.multiprocessing.spawn` starts its processes in the order of their ranks.
    if is_child and "torch.multiprocessing.spawn" in _callers():
        process, is_child = f"rank {multiprocessing.current_process()._identity[-1] - 1}", False
    thread = threading.current_thread()
    runs_tests = is_worker and thread.name.startswith("Dummy")
    on_thread = thread is not threading.main_thread() and not runs_tests
    name = ", ".join(filter(None, (stage(), "a child process" if is_child else process)))
    return Place(name, bool(process), on_thread or is_child)


def stage() -> str:
    """Names the notebook's cell or pytest's test, if there is one."""
    return os.environ.get(CELL) or os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]


def rank() -> str:
    distributed: Any = sys.modules.get("torch.distributed")
    if hasattr(distributed, "is_initialized") and distributed.is_initialized():
        return f"rank {distributed.get_rank()}"
    return ""


def _callers() -> set[str]:
    frame, found = sys._getframe(), set()
    while frame := frame.f_back:  # type: ignore[assignment]
        found.add(frame.f_globals.get("__name__", ""))
    return found


def is_own_thread() -> bool:
    """Says whether this is the thread on which Relapse itself replays and compiles."""
    return threading.current_thread().name.startswith(OWN_THREAD)
