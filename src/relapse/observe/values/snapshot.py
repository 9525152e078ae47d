"""This module copies a program's values, so that another process can compare its own with them."""

import collections
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from relapse.model.failure import Item
from relapse.observe.values.unpacking import plain_tensors
from relapse.observe.values.walking import OPTIMIZER_STATE, Floats, Opaque, Outline

MOST_ELEMENTS = 2**24  # of one tensor; beyond it, a sample is kept
EARLIER = "earlier"  # the role of what an earlier call returned
# A tensor that a call left as it was is stored whole up to the first size, or else as the second.
_MOST_UNTOUCHED, _THINNED = 2**16, 2**14


@dataclass(frozen=True)
class Unreadable:
    """This is a tensor whose values cannot be read."""

    why: str
    is_stale: bool = False  # a CUDA graph has since written over it, as it may

    def __repr__(self) -> str:
        return f"a tensor: {self.why}"


@dataclass(frozen=True)
class Leaf:
    """This is a tensor (if it has a dtype), a plain Python value, or a container's outline."""

    role: str
    value: Any  # None for a tensor that has no values, as one on the meta device
    dtype: torch.dtype | None = None
    device: str = ""
    shape: tuple[int, ...] = ()
    stride: tuple[int, ...] = ()
    aliases: tuple[Item, ...] = ()  # earlier items of the same snapshot that overlap it in memory
    step: int = 1  # of a sample: `value` has every so many of the elements, and then the last ones
    before: Any = None  # a tensor's `value` before the call, if the call changed it
    is_untouched: bool = False  # it was there before the call, just as it is now
    thinning: int = 1  # `value` has only every so many of the elements that were copied
    copied: int = 0  # how many elements were copied

    @property
    def bytes(self) -> int:
        copied = isinstance(self.value, torch.Tensor)
        return 500 + (self.value.numel() * self.value.element_size() if copied else 0)

    @property
    def is_sample(self) -> bool:
        return self.step > 1 or (isinstance(self.value, Outline) and self.value.is_sample)

    def index_of(self, position: int) -> tuple[int, ...]:
        """Says where in the tensor this element of `value` came from."""
        size = torch.Size(self.shape).numel()
        position *= self.thinning
        if self.step > 1:
            strided = -(-size // self.step)
            last = size - (self.copied - position)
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
    """Turns off the program's modes, so that none applies to what Relapse does with tensors."""
    with (
        torch.no_grad(),
        torch._C._DisableAutocast(),
        torch._C._DisableTorchDispatch(),
        torch._C.DisableTorchFunction(),
        torch._C._DisableFuncTorch(),  # or a copy made inside torch.func.grad is its wrapper
    ):
        yield


def is_capturing() -> bool:
    """Says whether a CUDA graph is being recorded, during which nothing can be read."""
    try:
        return torch.cuda.is_initialized() and bool(torch.cuda.is_current_stream_capturing())
    except RuntimeError:  # the GPU has faulted, which the next wait for it will say
        return False


def take(
    found: Mapping[str, Mapping[Item, Any]], most_of_weights: int, most: int = MOST_ELEMENTS
) -> Snapshot:
    """Copies the values of each role. Copies stay on their device, so nothing is synchronised."""
    leaves: Snapshot = {}
    spans: dict[int, list[tuple[Item, _Span]]] = collections.defaultdict(list)
    for role, values in found.items():
        for whole, value in values.items():
            if isinstance(value, Floats):  # as a rule they are a tensor's tolist()
                shape = tuple(value.values.shape)
                leaves[whole] = Leaf(role, value.values, torch.float32, "cpu", shape, (1,))
                continue
            if _is_traced(value):
                value = Opaque(type(value).__name__, is_compilers=True, is_sealed=True)
            if not issubclass(type(value), torch.Tensor):
                leaves[whole] = Leaf(role, value)
                continue
            is_weight = role in ("gradient", EARLIER) or isinstance(value, torch.nn.Parameter)
            is_weight |= whole[-1].startswith(OPTIMIZER_STATE)
            try:
                for item, part in list(plain_tensors(whole, value)):
                    leaves[item] = Leaf(role, part)
                    if isinstance(part, torch.Tensor):
                        with unobserved():
                            leaf = _copy(role, part, most_of_weights if is_weight else most)
                            span, storage = span_of(part), part.untyped_storage()._cdata
                        shared = (earlier for earlier, its in spans[storage] if span.overlaps(its))
                        leaves[item] = replace(leaf, aliases=tuple(shared))
                        # The parts of a sparse tensor are made for us, and their memory is reused.
                        spans[storage] += [(item, span)] if part is value else []
            except (RuntimeError, TypeError) as error:  # freed, or a CUDA graph's stale output
                leaves = {
                    item: leaf for item, leaf in leaves.items() if item[: len(whole)] != whole
                }
                why = str(error).partition("\n")[0]
                leaves[whole] = Leaf(role, Unreadable(why, is_stale="CUDAGraphs" in why))
    return leaves


def _is_traced(value: Any) -> bool:
    """Says whether it is one of the tensors that stand in for real ones while torch traces."""
    kind = type(value)
    return issubclass(kind, torch.Tensor) and kind.__module__.startswith("torch._subclasses")


def with_changes(before: Snapshot, after: Snapshot) -> Snapshot:
    """Notes in `after` what the call did to each value that was there before it."""
    leaves = dict(after)
    for item in before.keys() & after.keys():
        old, new = before[item], after[item]
        if (old.dtype, old.shape, old.step) != (new.dtype, new.shape, new.step):
            continue
        if not (isinstance(old.value, torch.Tensor) and isinstance(new.value, torch.Tensor)):
            leaves[item] = replace(new, is_untouched=repr(old.value) == repr(new.value))
        elif old.device == new.device and have_same_bits(old.value, new.value):
            leaves[item] = replace(new, is_untouched=True)
        else:
            leaves[item] = replace(new, before=old.value)
    for item in [item for item, leaf in leaves.items() if leaf.role == EARLIER]:
        leaf = leaves.pop(item)  # its values were compared when it was returned
        if leaf.dtype and (leaf.is_untouched or leaf.before is not None):
            said = "leaves it as it was" if leaf.is_untouched else "writes over it"
            leaves[item] = Leaf("state", Outline(said))
    return leaves


def for_storing(leaves: Snapshot) -> Snapshot:
    """Thins out the large tensors that the call left as they were, as it does its weights."""

    def stored(leaf: Leaf) -> Leaf:
        if leaf.is_untouched and leaf.copied > _MOST_UNTOUCHED:
            return _thinned(leaf, leaf.copied // _THINNED | 1)
        return leaf

    return {item: stored(leaf) for item, leaf in leaves.items()}


def paired(stored: Snapshot, other: Snapshot) -> tuple[Snapshot, Snapshot]:
    """Returns eager's stored values and another run's, with the same elements in both.

    Eager left a thinned tensor as it was. So if the other run changed it, what it held before
    stands for eager's value, and no changed element is lost.
    """
    eager, other = dict(stored), dict(other)
    for item, want in stored.items():
        got = other.get(item)
        if want.thinning > 1 and got and (got.dtype, got.copied) == (want.dtype, want.copied):
            if got.before is None:
                other[item] = _thinned(got, want.thinning)
            else:
                eager[item] = replace(want, value=got.before.cpu(), thinning=1)
    return eager, other


def _thinned(leaf: Leaf, thinning: int) -> Leaf:
    return replace(leaf, value=leaf.value.reshape(-1)[::thinning].clone(), thinning=thinning)


def have_same_bits(first: torch.Tensor, second: torch.Tensor) -> bool:
    return bool(torch.equal(*(x.reshape(-1).view(torch.uint8) for x in (first, second))))


def span_of(tensor: torch.Tensor) -> _Span:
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
        span, storage = span_of(tensor), tensor.untyped_storage()
        if not span.start or span.stop > storage.data_ptr() + storage.nbytes():
            raise RuntimeError("it has no memory for its values")
    plain, step = tensor.detach().as_subclass(torch.Tensor).resolve_conj().resolve_neg(), 1
    if plain.numel() > most:
        step = 2 * (plain.numel() // most) + 1  # odd, so that it visits every column
        flat = plain.reshape(-1)
        plain = torch.cat((flat[::step], flat[-most // 4 :]))
    value = plain.clone(memory_format=torch.contiguous_format)
    return replace(leaf, value=value, step=step, copied=value.numel())


def save(snapshot: Snapshot, path: Path, *other_names: Path) -> None:
    """Writes it whole or not at all: the run may be stopped, and processes may share a label."""
    partial = path.with_suffix(f".{os.getpid()}")
    try:
        torch.save(snapshot, partial)
    except RuntimeError as error:  # torch's word for a write that failed
        partial.unlink(missing_ok=True)
        raise OSError(str(error).split("\n")[0]) from None
    for other in other_names:
        with suppress(FileExistsError):
            os.link(partial, other)
    partial.replace(path)


def load(path: Path) -> Snapshot:
    snapshot: Snapshot = torch.load(path, map_location="cpu", weights_only=False)
    return snapshot
