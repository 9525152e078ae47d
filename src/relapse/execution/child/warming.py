"""What the parent does once so that no child has to. Importing this module imports torch."""

import gc
import importlib
import traceback

import torch
import torch._dynamo


def warm_up() -> bool:
    """Compile one trivial kernel, then forget it. False if the parent is no longer fit to fork.

    The kernel is tiny and forward-only on purpose: a fork does not survive OpenMP's threads, nor
    autograd's, nor CUDA.
    """
    try:
        from torch._inductor import codecache, utils

        no_autograd_cache = torch._functorch.config.patch(enable_autograd_cache=False)
        with no_autograd_cache, torch._inductor.config.patch(fx_graph_cache=False):
            torch.compile(lambda x: x.sin() + 1)(torch.zeros(16))
        torch._dynamo.reset()
        torch._dynamo.utils.counters.clear()
        utils.clear_caches()
        codecache.torch_key()
        codecache.CacheBase.get_system()
    except Exception:
        traceback.print_exc()
        return False
    for entry in ("repro", "script"):
        importlib.import_module(f"relapse.execution.child.{entry}")
    gc.freeze()
    return not torch.cuda.is_initialized()
