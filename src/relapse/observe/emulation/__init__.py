"""This package gives a CUDA build of torch an H100 that is not there.

driver.c     takes the place of NVIDIA's driver and runtime, with the CPU's memory as the GPU's
building     compiles that file, once for each version of CUDA
device       loads it, and answers when it is asked to launch a kernel
kernels/     interprets what Triton compiled
operators    has the CPU's kernels compute ATen's operators on CUDA tensors
libraries    stands in for the operators that only NVIDIA's libraries have
tuning       makes the choices that torch would make by timing, and leaves CUDA graphs out
gaps         writes down what could not be emulated, which the judge never counts as agreeing

Nothing above the driver knows: Dynamo, Inductor and Triton run as they do with a GPU.
"""

import importlib
import os
import sys

from relapse.model.errors import CannotTell
from relapse.model.machine import EMULATED_GPU
from relapse.process.child.imports import once_imported

STEPPED_INTO = ("torch", "triton.testing", "torch._inductor.compile_fx")


def start() -> None:
    """Starts the emulation if this process was asked for it. It must come before torch's import.

    Raises RelapseError if this build cannot be emulated.
    """
    if not os.environ.get(EMULATED_GPU) or _has_started():
        return
    library = importlib.import_module(f"{__name__}.building").built_library()
    os.environ["TRITON_LIBCUDA_PATH"] = str(library.parent)
    os.environ["CUDA_HOME"] = str(library.parents[1])
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    for hiding in ("CUDA_VISIBLE_DEVICES", "PYTORCH_NVML_BASED_CUDA_CHECK"):
        os.environ.pop(hiding, None)
    device = importlib.import_module(f"{__name__}.device").Device(library)

    def step_into(torch: object) -> None:
        device.attach()
        for name in ("operators", "tuning"):
            importlib.import_module(f"{__name__}.{name}").install(device)

    once_imported("torch", step_into)


def require() -> None:
    """Raises, before any program runs, whatever would keep the emulation from working."""
    start()
    for name in STEPPED_INTO if _has_started() else ():
        try:
            importlib.import_module(name)
        except Exception as error:
            raise CannotTell(f"--emulate-gpu does not work with this torch: {error!r}") from None


def _has_started() -> bool:
    return f"{__name__}.device" in sys.modules
