"""This module reads, seeds and restores the global random generators of Python, NumPy and torch."""

import ctypes
import pickle
import random
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch


class Generator(NamedTuple):
    read: Callable[[], Any]
    restore: Callable[[Any], Any]
    seed: Callable[[Any], Any]


def of_torch() -> dict[str, Generator]:
    gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
    everyone = (torch.default_generator, *gpus)
    found = {str(g.device): Generator(g.get_state, g.set_state, g.manual_seed) for g in everyone}
    if (kind := accelerator()) and kind != "cuda":
        module = torch.get_device_module(kind)
        if getattr(module, "is_initialized", module.is_available)():
            found[kind] = Generator(module.get_rng_state, module.set_rng_state, module.manual_seed)
    return found


def accelerator() -> str:
    """Names the kind of device that this torch was built for, or gives "" for the CPU alone."""
    device = torch.accelerator.current_accelerator()
    return str(device.type) if device else ""


def in_use() -> dict[str, Generator]:
    found = {"random": Generator(random.getstate, random.setstate, random.seed)}
    if numpy := sys.modules.get("numpy.random"):
        found["numpy"] = Generator(numpy.get_state, numpy.set_state, numpy.seed)
    return found | of_torch()


def fingerprints(generators: dict[str, Generator] | None = None) -> dict[str, int]:
    def digest(state: Any) -> int:
        is_tensor = isinstance(state, torch.Tensor)
        return zlib.crc32(
            ctypes.string_at(state.data_ptr(), len(state)) if is_tensor else pickle.dumps(state)
        )

    with torch._C._DisableFuncTorch(), torch._C._DisableTorchDispatch():
        return {name: digest(one.read()) for name, one in (generators or in_use()).items()}


@contextmanager
def kept(
    generators: dict[str, Generator],
    seed: int | None = None,
    unless: Callable[[str], bool] = lambda _: False,
) -> Iterator[set[str]]:
    """Puts each generator back after the block, `unless` it is to stay moved.

    If a `seed` is given, each starts the block from that.

    Yields the names of those that are drawn from, which it fills in at the end.
    """
    with torch._C._DisableFuncTorch(), torch._C._DisableTorchDispatch():
        before = {name: one.read() for name, one in generators.items()}
    for one in generators.values() if seed is not None else ():
        one.seed(seed)
    begun, drawn = fingerprints(generators), set[str]()
    try:
        yield drawn
    finally:
        drawn.update(name for name, now in fingerprints(generators).items() if now != begun[name])
        with torch._C._DisableFuncTorch(), torch._C._DisableTorchDispatch():
            for name, one in generators.items():
                if (seed is not None or name in drawn) and not unless(name):
                    one.restore(before[name])
