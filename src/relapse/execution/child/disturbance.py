"""Shake an eager run. A value that moves when shaken is not evidence against the compiler.

"chance" gives compiled calls other random numbers, and fills uninitialised memory with NaN.
"rounding" moves the last bits of every inexact result, as another order of operations would.
"""

import pickle
import random
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from relapse.execution.tasks import Disturbance

# These move or choose values and round nothing.
_EXACT = frozenset(
    """abs amax amin cat clamp clamp_max clamp_min clone constant_pad_nd copy embedding flip gather
    index index_put index_select lift_fresh_copy masked_fill max max_pool2d_with_indices maximum min
    minimum neg relu repeat roll scatter select_backward slice_backward slice_scatter sort stack
    threshold_backward topk tril triu where _unsafe_view empty_like new_empty new_empty_strided
    full_like new_full fill resize set squeeze unsqueeze transpose t as_strided detach
    """.split()  # noqa: SIM905
)
# dtype: its bits as an integer, the most steps it is moved, and low bits that are 0 if it is exact
_GRAIN = {
    torch.float64: (torch.int64, 16, 0xFF),
    torch.float32: (torch.int32, 16, 0xFF),
    torch.float16: (torch.int16, 1, 0x7),
    torch.bfloat16: (torch.int16, 1, 0x7),
}
_TF32_STEPS = 2**13


class _Stream(NamedTuple):
    read: Callable[[], Any]
    restore: Callable[[Any], Any]
    seed: Callable[[int], Any]


def _streams() -> dict[str, _Stream]:
    """The global random generators that are in use."""
    found = {"random": _Stream(random.getstate, random.setstate, random.seed)}
    if numpy := sys.modules.get("numpy.random"):
        found["numpy"] = _Stream(numpy.get_state, numpy.set_state, numpy.seed)
    gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
    for each in (torch.default_generator, *gpus):
        found[str(each.device)] = _Stream(each.get_state, each.set_state, each.manual_seed)
    return found


def _digest(state: Any) -> int:
    if isinstance(state, torch.Tensor):
        state = state.tolist()
    return zlib.crc32(pickle.dumps(state))


def fingerprints() -> dict[str, int]:
    with torch._C._DisableFuncTorch(), torch._C._DisableTorchDispatch():
        return {name: _digest(stream.read()) for name, stream in _streams().items()}


class Shaker:
    def __init__(self, disturbance: Disturbance | None) -> None:
        self.drew = False
        self.coarse = False
        self._disturbance = disturbance
        self._seeds = random.Random(disturbance.seed if disturbance else 0)
        self._undo = ExitStack()
        if disturbance is None:
            return
        self._undo.enter_context(mock.patch("torch.testing.assert_close"))
        if disturbance.kind == "chance":
            torch._C._set_deterministic_algorithms(True, warn_only=True)
            self._undo.callback(torch._C._set_deterministic_algorithms, False)
        else:
            self._undo.enter_context(_Jitter(self, disturbance.seed))

    def stop(self) -> None:
        self._undo.close()

    @contextmanager
    def shaking(self, label: str) -> Iterator[None]:
        """Reseed for one call. A stream that it does not draw from is put back afterwards."""
        if self._disturbance is None or self._disturbance.kind != "chance":
            yield
            return
        if any(name.startswith("cuda") for name, _ in self._disturbance.drift):
            torch.cuda.init()  # the call itself may be the first to use it
        streams = _streams()
        with torch._C._DisableFuncTorch():
            before = {name: stream.read() for name, stream in streams.items()}
            for stream in streams.values():
                stream.seed(self._seeds.getrandbits(31))
        seeded = fingerprints()
        manual_seed, offset = torch.manual_seed, self._disturbance.seed
        try:
            with mock.patch("torch.manual_seed", lambda seed: manual_seed(seed + offset)):
                yield
        finally:
            after = fingerprints()
            for name, stream in streams.items():
                if after[name] != seeded[name] or (name, label) in self._disturbance.drift:
                    self.drew = True
                else:
                    with torch._C._DisableFuncTorch():
                        stream.restore(before[name])


class _Jitter(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self, shaker: Shaker, seed: int) -> None:
        super().__init__()
        self._shaker = shaker
        self._generator = torch.Generator().manual_seed(seed)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or its first use would import Dynamo

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        name = op.__name__.split(".")[0].rstrip("_")
        computed = any(isinstance(argument, torch.Tensor) for argument in tree_leaves(args))
        if computed and name not in _EXACT and not getattr(op, "is_view", True):
            outputs = args[0] if result is None else result  # foreach operations work in place
            for tensor in tree_leaves(outputs):
                if type(tensor) in (torch.Tensor, torch.nn.Parameter) and not types:
                    self._move(tensor, name)
        return result

    def _move(self, tensor: torch.Tensor, op: str) -> None:
        if tensor.layout != torch.strided or tensor.is_nested or tensor.is_meta:
            return
        if 0 in tensor.stride() or tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor():
            return
        values = torch.view_as_real(tensor.data) if tensor.is_complex() else tensor.data
        if values.dtype not in _GRAIN:
            return
        integer, steps, low_bits = _GRAIN[values.dtype]
        if values.is_cuda and values.dtype == torch.float32 and _uses_tf32(op):
            steps = _TF32_STEPS
        self._shaker.coarse |= steps != 16
        bits = values.view(integer)
        noise = torch.randint(
            -steps, steps + 1, bits.shape, dtype=integer, generator=self._generator, device="cpu"
        )
        moved = (bits + noise.to(bits.device)).view(values.dtype)
        values.copy_(torch.where((bits & low_bits != 0) & moved.isfinite(), moved, values))


def _uses_tf32(op: str) -> bool:
    if op.startswith("conv"):
        return True
    return op.endswith("mm") and torch.get_float32_matmul_precision() != "highest"
