"""Which part of a program is running, by a name that is the same in each of its runs."""

import multiprocessing
import os
import sys
import threading

OWN_THREAD = "relapse-replay"
main_process = 0  # its id
cell = ""


def stage() -> str:
    """The notebook's cell or pytest's test, if there is one."""
    return cell or os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]


def rank() -> str:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return f"rank {distributed.get_rank()}"
    return f"rank {os.environ['RANK']}" if "RANK" in os.environ and not is_main() else ""


def here() -> str:
    process = rank()
    if not (process or is_main() or "PYTEST_XDIST_WORKER" in os.environ):
        numbers = multiprocessing.current_process()._identity
        # `torch.multiprocessing.spawn` starts its processes in the order of their ranks.
        spawned = "torch.multiprocessing.spawn" in _callers()
        process = f"rank {numbers[-1] - 1}" if spawned else "a child process"
    return ", ".join(filter(None, (stage(), process)))


def _callers() -> set[str]:
    frame, found = sys._getframe(), set()
    while frame := frame.f_back:  # type: ignore[assignment]
        found.add(frame.f_globals.get("__name__", ""))
    return found


def is_main() -> bool:
    return os.getpid() == main_process


def is_concurrent() -> bool:
    """Might this thread or process be handed its work in another order next time?"""
    on_thread = threading.current_thread() is not threading.main_thread()
    in_test = (
        on_thread
        and "PYTEST_XDIST_WORKER" in os.environ
        and threading.current_thread().name.startswith("Dummy")
    )
    return (on_thread and not in_test) or here().endswith("a child process")


def is_own_thread() -> bool:
    """What Relapse replays and compiles there is no work of the program's."""
    return threading.current_thread().name.startswith(OWN_THREAD)
