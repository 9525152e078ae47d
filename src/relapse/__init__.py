"""This is a minimized regression suite for torch.compile.

These names are for cases, and for `watch`.
"""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from relapse.model.case import Control, CudaRange, EagerBroken, Hardware, Impact, regression
from relapse.model.claims import CodeHas, CodeLacks, CostsAtMost, CudaGraphRecorded, Returns
from relapse.model.errors import CompilerFault
from relapse.model.machine import Needs
from relapse.model.retries import Flaky
from relapse.model.signatures import FailedClaim, Hang, Mismatch, Raises, Signal
from relapse.model.versions import Releases

if TYPE_CHECKING:
    from relapse.watching import Watch

__version__ = "0.1.0"

__all__ = [
    "CodeHas",
    "CodeLacks",
    "CompilerFault",
    "Control",
    "CostsAtMost",
    "CudaGraphRecorded",
    "CudaRange",
    "EagerBroken",
    "FailedClaim",
    "Flaky",
    "Hang",
    "Hardware",
    "Impact",
    "Mismatch",
    "Needs",
    "Raises",
    "Releases",
    "Returns",
    "Signal",
    "regression",
    "watch",
]


def watch(
    *,
    raises: bool = True,
    every_call: bool = False,
    save_repro: str | Path | None = None,
    custom_ops: bool = False,
    memory_gb: float | None = None,
) -> "AbstractContextManager[Watch]":
    """Checks each compiled graph against eager and float64, inside `with relapse.watch():`.

    The first fault raises `CompilerFault`; with `raises=False` it is logged, and the job goes on.
    `every_call` compares each call, where by default most are left out to spare a long job's time.
    `save_repro` names a script to write the faulty graph to. `custom_ops` allows a graph with
    custom operators to be replayed, and `memory_gb` limits what a replay may take.
    """
    from relapse.watching import watching

    return watching(raises, every_call, save_repro, custom_ops, memory_gb)
