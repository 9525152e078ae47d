"""Freeze the values that a program made, so that another process can compare its own with them."""

import collections
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from relapse.model.failure import Item
from relapse.observe.values.walking import Unreadable, plain_tensors

MOST_ELEMENTS = 2**24  # of one tensor; beyond it, a sample is kept


@dataclass(frozen=True)
class Leaf:
    """A tensor (if it has a dtype), a plain Python value, or a container's outline."""

    role: str
    value: Any  # None for a tensor that has no values, as one on the meta device
    dtype: torch.dtype | None = None
    device: str = ""
    shape: tuple[int, ...] = ()
    stride: tuple[int, ...] = ()
    aliases: tuple[Item, ...] = ()  # earlier items of the same snapshot that overlap it in memory
    step: int = 1  # of a sample: `value` has every so many of the elements, and then the last ones

    @property
    def bytes(self) -> int:
        copied = isinstance(self.value, torch.Tensor)
        return 500 + (self.value.numel() * self.value.element_size() if copied else 0)

    def index_of(self, position: int) -> tuple[int, ...]:
        """Where in the tensor this element of `value` came from."""
        size = torch.Size(self.shape).numel()
        if self.step > 1:
            strided = -(-size // self.step)
            last = size - (self.value.numel() - position)
            position = position * self.step if position < strided else last
        index: list[int] = []
        for length in reversed(self.shape):
            position, at = divmod(position, length)
            index.insert(0, at)
        return tuple(index)


Snapshot = dict[Item, Leaf]


class _Span(NamedTuple):
    start: int
    stop: int
    solid: bool  # its elements fill it; the halves of a split row only interleave

    def overlaps(self, other: "_Span") -> bool:
        touching = max(self.start, other.start) < min(self.stop, other.stop)
        return touching and (self.solid or other.solid or self.start == other.start)


@contextmanager
def unobserved() -> Iterator[None]:
    """None of the program's modes applies to what Relapse itself does with tensors."""
    with (
        torch.no_grad(),
        torch._C._DisableAutocast(),
        torch._C._DisableTorchDispatch(),
        torch._C.DisableTorchFunction(),
        torch._C._DisableFuncTorch(),  # or a copy made inside torch.func.grad is its wrapper
    ):
        yield


def is_capturing() -> bool:
    """While a CUDA graph is recorded, nothing can be read."""
    try:
        return torch.cuda.is_initialized() and bool(torch.cuda.is_current_stream_capturing())
    except RuntimeError:  # the GPU has faulted, which the next wait for it will say
        return False


def take(found: Mapping[str, Mapping[Item, Any]], most_of_weights: int) -> Snapshot:
    """`found` is by role. Copies stay on their device, so that taking one synchronises nothing."""
    leaves: Snapshot = {}
    spans: dict[int, list[tuple[Item, _Span]]] = collections.defaultdict(list)
    for role, values in found.items():
        for whole, value in values.items():
            if not issubclass(type(value), torch.Tensor):
                leaves[whole] = Leaf(role, value)
                continue
            is_weight = role == "gradient" or isinstance(value, torch.nn.Parameter)
            try:
                for item, part in list(plain_tensors(whole, value)):
                    leaves[item] = Leaf(role, part)
                    if isinstance(part, torch.Tensor):
                        with unobserved():
                            leaf = _copy(
                                role, part, most_of_weights if is_weight else MOST_ELEMENTS
                            )
                            span, storage = _span(part), part.untyped_storage()._cdata
                        shared = (earlier for earlier, its in spans[storage] if span.overlaps(its))
                        leaves[item] = replace(leaf, aliases=tuple(shared))
                        # The parts of a sparse tensor are made for us, and their memory is reused.
                        spans[storage] += [(item, span)] if part is value else []
            except (RuntimeError, TypeError) as error:  # freed, or a CUDA graph's stale output
                leaves = {
                    item: leaf for item, leaf in leaves.items() if item[: len(whole)] != whole
                }
                leaves[whole] = Leaf(role, Unreadable(f"a tensor: {str(error).splitlines()[0]}"))
    return leaves


def _span(tensor: torch.Tensor) -> _Span:
    start = tensor.data_ptr() if tensor.numel() else 0
    moving = [
        (size, step) for size, step in zip(tensor.shape, tensor.stride(), strict=True) if step
    ]
    length = 1 + sum((size - 1) * step for size, step in moving) if start else 0
    solid = length <= torch.Size(size for size, _ in moving).numel()
    return _Span(start, start + length * tensor.element_size(), solid)


def _copy(role: str, tensor: torch.Tensor, most: int) -> Leaf:
    leaf = Leaf(role, None, tensor.dtype, tensor.device.type, tuple(tensor.shape), tensor.stride())
    if tensor.is_meta or not tensor.numel():
        return leaf
    if not tensor._is_zerotensor():
        span, storage = _span(tensor), tensor.untyped_storage()
        if not span.start or span.stop > storage.data_ptr() + storage.nbytes():
            raise RuntimeError("it has no memory for its values")
    plain, step = tensor.detach().as_subclass(torch.Tensor).resolve_conj().resolve_neg(), 1
    if plain.numel() > most:
        step = 2 * (plain.numel() // most) + 1  # odd, so that it visits every column
        flat = plain.reshape(-1)
        plain = torch.cat((flat[::step], flat[-most // 4 :]))
    return replace(leaf, value=plain.clone(memory_format=torch.contiguous_format), step=step)


def save(snapshot: Snapshot, path: Path) -> None:
    """Whole or not at all, since the run may be stopped, and two processes may share a label."""
    partial = path.with_suffix(f".{os.getpid()}")
    try:
        torch.save(snapshot, partial)
    except RuntimeError as error:  # torch's word for a write that failed
        partial.unlink(missing_ok=True)
        raise OSError(str(error).split("\n")[0]) from None
    partial.replace(path)


def load(path: Path) -> Snapshot:
    snapshot: Snapshot = torch.load(path, map_location="cpu", weights_only=False)
    return snapshot
