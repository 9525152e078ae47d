"""This module does once, in the parent, what each child would have to.

Importing it imports torch.
"""

import gc
import importlib
import importlib.util
import os
import pkgutil
import tempfile
import traceback
from contextlib import suppress

import torch
import torch._dynamo

from relapse.model.machine import EMULATED_GPU
from relapse.process.tasks import PRELOADED

# What a first compile imports, by way of these. A release need not have them all.
_LAZILY_IMPORTED = (
    "torch._inductor.compile_fx",
    "torch._inductor.choices",
    "torch._inductor.codegen.cpp_wrapper_cpu_array_ref",
    "torch._inductor.codegen.cpp_wrapper_gpu",
    "torch._inductor.codegen.cuda_combined_scheduling",
    "torch._inductor.codegen.halide",
    "torch._inductor.codegen.mps",
    "torch._inductor.codegen.pallas",
    "torch._inductor.codegen.wrapper_fxir",
    "torch._inductor.cudagraph_trees",
    "torch._inductor.fx_passes.fuse_attention",
    "torch._inductor.fx_passes.mkldnn_fusion",
    "torch._inductor.fx_passes.pad_mm",
    "torch._inductor.fx_passes.quantization",
    "torch._dynamo.repro.after_dynamo",
    "torch.export._trace",
    "torch.utils.cpp_extension",
    "sympy.tensor.tensor",
)


def warm_up() -> bool:
    """Loads the compiler, and returns False if the parent is no longer fit to fork."""
    is_emulated = bool(os.environ.get(EMULATED_GPU))
    has_gpu = torch.cuda.is_available() and not is_emulated
    try:
        if has_gpu:
            _load_without_compiling()
        else:
            _compile_and_forget("cuda" if is_emulated else "cpu")
        torch._inductor.codecache.torch_key()
    except Exception:
        traceback.print_exc()
        return False
    for module in ("observing", "observer", "enter.repros"):
        importlib.import_module(f"relapse.observe.{module}")
    for module in os.environ.get(PRELOADED, "").split():
        with suppress(Exception):  # a child that needs it will say what is wrong with it
            importlib.import_module(module)
    gc.freeze()
    return not has_gpu or _a_child_can_use_the_gpu()


def _compile_and_forget(device: str) -> None:
    """Compiles one kernel, and then clears the compiler's state.

    The kernel is tiny and forward-only: no fork survives OpenMP's threads, nor autograd's.
    """
    from torch._inductor import codecache, utils

    no_autograd_cache = torch._functorch.config.patch(enable_autograd_cache=False)
    # TORCH_COMPILE_DEBUG would write into the current folder, which nothing protects yet.
    own_debug_folder = torch._dynamo.config.patch(debug_dir_root=tempfile.gettempdir())
    with no_autograd_cache, own_debug_folder, torch._inductor.config.patch(fx_graph_cache=False):
        torch.compile(lambda x: x.sin() + 1)(torch.zeros(16, device=device))
    torch._dynamo.reset()
    torch._dynamo.utils.counters.clear()
    utils.clear_caches()
    codecache.CacheBase.get_system()


def _load_without_compiling() -> None:
    """Imports what a first compile would import.

    Where there is a GPU, even a CPU compile starts CUDA, which no fork survives.

    Hiding the GPU meanwhile will not do: torch would remember that it found none.
    """
    for name in _LAZILY_IMPORTED:
        if importlib.util.find_spec(name):
            importlib.import_module(name)
    patterns = importlib.import_module("torch._inductor.fx_passes.serialized_patterns")
    for module in pkgutil.iter_modules(patterns.__path__, f"{patterns.__name__}."):
        importlib.import_module(module.name)
    torch.compiler.list_backends()
    if torch.version.cuda and importlib.util.find_spec("triton"):
        from triton.backends.nvidia.driver import CudaDriver
        from triton.compiler import code_generator, compiler  # noqa: F401
        from triton.runtime import cache, driver

        if importlib.util.find_spec("triton.experimental"):
            importlib.import_module("triton.experimental.gluon")
        (cache if hasattr(cache, "triton_key") else compiler).triton_key()
        driver.set_active(CudaDriver())  # builds Triton's C helpers, and calls none of them


def _a_child_can_use_the_gpu() -> bool:
    """Says whether a fork can start CUDA, by trying it.

    torch cannot say: the driver may have been started behind its back.
    """
    if (child := os.fork()) == 0:
        try:
            torch.cuda.init()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0
