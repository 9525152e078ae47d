"""This module moves the last bits of every inexact result, as another order of operations would."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from relapse.source.operators import name_of

# These move or choose values and round nothing.
EXACT = frozenset(
    """abs amax amin cat clamp clamp_max clamp_min clone constant_pad_nd copy embedding flip gather
    index index_put index_select lift_fresh_copy masked_fill max max_pool2d_with_indices maximum min
    minimum neg relu repeat roll scatter select_backward slice_backward slice_scatter sort stack
    threshold_backward topk tril triu where _unsafe_view full_like new_full fill resize set squeeze
    unsqueeze transpose t as_strided detach
    """.split()  # noqa: SIM905
)
# Each dtype has the integer type of its bits, the most steps by which a value is moved, and a mask
# of low bits. A value in which those are all 0 is taken to be exact, and stays as it is.
_GRAIN = {
    torch.float64: (torch.int64, 16, 0xFF),
    torch.float32: (torch.int32, 16, 0xFF),
    torch.float16: (torch.int16, 1, 0x7),
    torch.bfloat16: (torch.int16, 1, 0x7),
}
# These add a term to a tensor in place, which costs the sum no more than its last bit.
_UPDATES = re.compile(r"(_foreach_)?(add|sub|addcmul|addcdiv|lerp|mul|div)")
UNWRITTEN_INTEGER = 101
_TF32_STEPS = 2**13
_PERIOD = 65_537  # a prime, after which the noise repeats, since drawing it is slow


class Mode(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or its first use would import Dynamo


def is_for_a_subclass(op: Any, types: Any) -> bool:
    """Says whether a subclass will turn this call into calls on the plain tensors that it holds.

    A mode that returns NotImplemented then sees those.
    """
    return hasattr(op, "_schema") and any(hasattr(kind, "__tensor_flatten__") for kind in types)


def written_by(op: Any, args: Any, kwargs: Any) -> list[torch.Tensor]:
    """Lists the tensors among an operator's arguments that it changes."""
    declared = op._schema.arguments if hasattr(op, "_schema") else ()
    given = {a.name: value for a, value in zip(declared, args, strict=False)} | kwargs
    written = [given.get(a.name) for a in declared if a.alias_info and a.alias_info.is_write]
    return [leaf for leaf in tree_leaves(written) if isinstance(leaf, torch.Tensor)]


class Jitter(Mode):
    """This mode moves the last bits of each result, and marks uninitialised memory.

    The mark is NaN, where the dtype has one.

    With `gently`, half-precision values move about as far as their own rounding moved them.
    With `mirrored`, each value moves as far as it would without, and the other way.
    """

    def __init__(
        self, seed: int, *, rounding: bool = True, gently: bool = False, mirrored: bool = False
    ) -> None:
        super().__init__()
        self.coarse = False  # something was computed in less than single precision
        self._seed, self._rounding, self._gently = seed, rounding, gently
        self._direction = -1 if mirrored else 1
        self._generators: dict[torch.device, torch.Generator] = {}

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if is_for_a_subclass(op, types):
            return NotImplemented
        name = name_of(op)
        if self._rounding and args and is_rounded_to_tf32(args[0], name) and not types:
            args = args if op._schema.is_mutable else tree_map(self._as_tf32_factor, args)
        result = op(*args, **(kwargs or {}))
        outputs = tree_leaves(args[:1] if result is None else result)  # foreach works in place
        tensors = [tensor for tensor in outputs if not types and _is_writable(tensor)]
        if "empty" in name.split("_"):
            for tensor in tensors:
                inexact = tensor.is_floating_point() or tensor.is_complex()
                tensor.fill_(torch.nan if inexact else self._seed % 2 * UNWRITTEN_INTEGER)
        elif self._rounding and name not in EXACT and not getattr(op, "is_view", True):
            computed = any(isinstance(argument, torch.Tensor) for argument in tree_leaves(args))
            is_update = bool(_UPDATES.fullmatch(name) and written_by(op, args, kwargs or {}))
            for tensor in tensors if computed else ():
                self._move(tensor, is_rounded_to_tf32(tensor, name), is_update)
        return result

    def _as_tf32_factor(self, factor: Any) -> Any:
        """Moves a copy of it.

        A kernel may use TF32 where eager's does not, and its terms cancel.
        """
        if not (_is_writable(factor) and factor.dtype == torch.float32):
            return factor
        moved = factor.clone()
        self._move(moved, is_tf32=True, is_update=False)
        return moved

    def _move(self, tensor: torch.Tensor, is_tf32: bool, is_update: bool) -> None:
        values = torch.view_as_real(tensor.data) if tensor.is_complex() else tensor.data
        if values.dtype not in _GRAIN:
            return
        integer, steps, low_bits = _GRAIN[values.dtype]
        if is_tf32:
            steps = _TF32_STEPS
        self.coarse |= steps != 16
        device = values.device
        if device not in self._generators:
            self._generators[device] = torch.Generator(device).manual_seed(self._seed)
        spread = 4 if self._gently and steps == 1 else 1
        steps = 1 if is_update else steps
        noise = torch.empty(min(values.numel(), _PERIOD), dtype=integer, device=device)
        noise.random_(-steps * spread, steps * spread + 1, generator=self._generators[device])
        noise = noise.div(spread * self._direction, rounding_mode="trunc")
        noise = noise.repeat(1 + values.numel() // _PERIOD)
        bits = values.view(integer)
        moved = noise[: values.numel()].view(values.shape).add_(bits).view(values.dtype)
        values.copy_(torch.where((bits & low_bits != 0) & moved.isfinite(), moved, values))


def _is_writable(tensor: Any) -> bool:
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter) or tensor.layout != torch.strided:
        return False
    odd = tensor.is_nested or tensor.is_meta or tensor.is_quantized or tensor._is_zerotensor()
    return not (odd or 0 in tensor.stride() or tensor.is_conj() or tensor.is_neg())


def is_rounded_to_tf32(result: Any, op: str) -> bool:
    """Says whether the operator that gave `result` may have rounded its factors to ten bits."""
    if not (isinstance(result, torch.Tensor) and result.is_cuda and result.dtype == torch.float32):
        return False
    return allows_tf32(op)


def allows_tf32(op: str) -> bool:
    """Says whether torch's settings let a GPU compute this operator in TF32."""
    try:
        if op.startswith("conv"):
            return bool(torch.backends.cudnn.allow_tf32)
        return op.endswith("mm") and torch.get_float32_matmul_precision() != "highest"
    except RuntimeError:  # torch refuses to say, once `fp32_precision` has been set
        return True


@contextmanager
def without_tf32() -> Iterator[None]:
    """Turns TF32 off in the whole process, for the length of the block.

    It raises RuntimeError in a process that has set `fp32_precision`.
    """
    convolutions, products = torch.backends.cudnn.allow_tf32, torch.get_float32_matmul_precision()
    torch.backends.cudnn.allow_tf32 = False
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.backends.cudnn.allow_tf32 = convolutions
        torch.set_float32_matmul_precision(products)
