"""This module says how a program's runs share a GPU with other workers."""

import os
import re
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from filelock import FileLock

from relapse.model.program import Program
from relapse.process.environment import cache_folder
from relapse.process.runner import Runner

# A program with one of these words must make its own context: it may set variables for the driver,
# need a queue for each of its streams, or fork.
_STARTS_CUDA_ITSELF = re.compile(rb"environ|putenv|[Ss]tream|multiprocessing")
# A single queue might hide a race between the streams that torch makes for these.
_MAY_GET_MORE_STREAMS = re.compile(
    rb"cuda_?graph|reduce-overhead|autotune|distributed|aoti|non_blocking|stream", re.IGNORECASE
)
_QUEUES = "CUDA_DEVICE_MAX_CONNECTIONS"


def taking_turns(program: Program, runner: Runner) -> AbstractContextManager[object]:
    """Returns the lock to hold while the program runs.

    Programs that state a need for GPU memory take turns, whichever process they belong to.
    """
    if program.settings.device == "cuda" and program.gpu_memory_gb:
        return FileLock(cache_folder("locks") / f"gpu-{runner.gpu_id.replace('/', '-')}")
    return nullcontext()


def can_stand_by(program: Program, runner: Runner, *, compiled: bool) -> bool:
    """Says whether the run's CUDA context may be made in advance, with one hardware queue."""
    if program.settings.device != "cuda" or runner.isolation != "fork" or program.gpu_memory_gb:
        return False
    if runner.machine.is_emulated:
        return False
    source = Path(program.entry.path).read_bytes()
    if _STARTS_CUDA_ITSELF.search(source):
        return False
    options = repr((program.settings, program.entry)).encode()
    return not (compiled and (program.flaky or _MAY_GET_MORE_STREAMS.search(source + options)))


def standby_variables(runner: Runner) -> dict[str, str]:
    """Returns the variables that give a CUDA context a single hardware queue.

    The driver makes one context at a time, and one with a single queue much sooner.
    """
    return {} if _QUEUES in {**os.environ, **runner.env} else {_QUEUES: "1"}
