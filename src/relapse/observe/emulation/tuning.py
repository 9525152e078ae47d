"""This module makes the choices that torch and Triton would make by timing kernels on the GPU."""

import functools
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch

from relapse.observe.emulation.device import Device
from relapse.process.child.imports import once_imported

_BENCHMARKING = "torch._inductor.runtime.benchmarking"
_TRITON_MS, _LIBRARY_MS = 1.0, 2.0  # so generated code wins, and of that the first candidate


def _is_for_torch() -> bool:
    """Says whether torch asks for a timing. It drops the results, which a program may look at."""
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    asker: str = next(name for name in callers if name not in (__name__, _BENCHMARKING))
    return asker.startswith("torch.")


def install(device: Device) -> None:
    def time_of(candidate: Callable[[], Any]) -> float:
        before = device.launches
        candidate()
        return _TRITON_MS if device.launches > before else _LIBRARY_MS

    def do_bench(fn: Callable[[], Any], *_: Any, quantiles: Any = None, **options: Any) -> Any:
        taken = time_of(fn)
        if quantiles and len(quantiles) > 1:
            return [taken for _ in quantiles]
        return [taken] if options.get("return_mode") == "all" else taken

    def benchmark_gpu(_: object, _callable: Callable[[], Any], *args: Any, **options: Any) -> Any:
        with device.rehearsing() if _is_for_torch() else nullcontext():
            return do_bench(_callable, **options)

    def in_inductor(module: Any) -> None:
        kinds = [module.Benchmarker]
        for kind in kinds:
            kind.benchmark_gpu = benchmark_gpu
            kinds += kind.__subclasses__()

    def without_graphs(module: Any) -> None:
        @functools.wraps(module.cudagraphify)
        def cudagraphify(model: Any, *_: Any, **__: Any) -> Any:
            device.leave_out("its kernels ran without CUDA graphs")
            return model

        module.cudagraphify = cudagraphify

    once_imported("triton.testing", lambda module: setattr(module, "do_bench", do_bench))
    once_imported(_BENCHMARKING, in_inductor)
    once_imported("torch._inductor.compile_fx", without_graphs)
    # This GPU survives a fork, and a real one that NVML may find is not to be counted.
    torch.cuda._is_in_bad_fork = lambda: False
    torch.cuda._device_count_nvml = lambda: 1
