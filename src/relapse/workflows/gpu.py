"""How a case's runs use a GPU that other workers are using too."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from relapse.execution.environment import cache_folder
from relapse.execution.runner import Runner
from relapse.model.case import Variant

# Its variables may be meant for the driver, its streams may need their queues, or it may fork.
_STARTS_CUDA_ITSELF = re.compile(rb"environ|putenv|[Ss]tream|multiprocessing")
_QUEUES = "CUDA_DEVICE_MAX_CONNECTIONS"


@contextmanager
def taking_turns(variant: Variant, runner: Runner) -> Iterator[None]:
    """Cases that state a need for GPU memory take turns, whichever process they belong to."""
    if _needs_memory(variant):
        with FileLock(cache_folder("locks") / f"gpu-{runner.gpu_id.replace('/', '-')}"):
            yield
    else:
        yield


def can_stand_by(variant: Variant, runner: Runner) -> bool:
    """May its CUDA context be made before it begins, and dropped after the next run has begun?"""
    if variant.device != "cuda" or runner.isolation != "fork" or _needs_memory(variant):
        return False
    return not _STARTS_CUDA_ITSELF.search(variant.case.repro.read_bytes())


def eager_settings(variant: Variant, runner: Runner) -> dict[str, str]:
    """The driver makes one context at a time, and one with a single queue in half the time.

    That will do for the reference. A compiled run keeps the driver's defaults.
    """
    chosen = _QUEUES in {**os.environ, **runner.env}
    return {_QUEUES: "1"} if can_stand_by(variant, runner) and not chosen else {}


def _needs_memory(variant: Variant) -> bool:
    needs = (variant.case.declared.needs, variant.control.needs)
    return variant.device == "cuda" and any(need.gpu_memory_gb for need in needs)
