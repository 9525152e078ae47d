"""How a program's runs use a GPU that other workers are using too."""

import os
import re
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from filelock import FileLock

from relapse.execution.environment import cache_folder
from relapse.execution.runner import Runner
from relapse.model.program import Program

# Its variables may be meant for the driver, its streams may need their queues, or it may fork.
_STARTS_CUDA_ITSELF = re.compile(rb"environ|putenv|[Ss]tream|multiprocessing")
_QUEUES = "CUDA_DEVICE_MAX_CONNECTIONS"


def taking_turns(program: Program, runner: Runner) -> AbstractContextManager[object]:
    """Programs that state a need for GPU memory take turns, whichever process they belong to."""
    if program.settings.device == "cuda" and program.gpu_memory_gb:
        return FileLock(cache_folder("locks") / f"gpu-{runner.gpu_id.replace('/', '-')}")
    return nullcontext()


def can_stand_by(program: Program, runner: Runner) -> bool:
    """May its CUDA context be made before it begins, and dropped after the next run has begun?"""
    if program.settings.device != "cuda" or runner.isolation != "fork" or program.gpu_memory_gb:
        return False
    return not _STARTS_CUDA_ITSELF.search(Path(program.entry.path).read_bytes())


def eager_variables(program: Program, runner: Runner) -> dict[str, str]:
    """The driver makes one context at a time, and one with a single queue in half the time.

    That will do for the reference. A compiled run keeps the driver's defaults.
    """
    chosen = _QUEUES in {**os.environ, **runner.env}
    return {_QUEUES: "1"} if can_stand_by(program, runner) and not chosen else {}
