"""This module has a kernel's loads, stores and atomics, which cannot leave the GPU's memory."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from relapse.observe.emulation import host
from relapse.observe.emulation.kernels.arithmetic import bits, lifted, ordered, select
from relapse.observe.emulation.kernels.errors import (
    ILLEGAL_ADDRESS,
    MISALIGNED_ADDRESS,
    KernelFault,
)

_UPDATES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "add": torch.add,
    "fadd": torch.add,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "max": torch.maximum,
    "min": torch.minimum,
    "umax": lambda old, new: ordered(torch.maximum(ordered(old), ordered(new))),
    "umin": lambda old, new: ordered(torch.minimum(ordered(old), ordered(new))),
    "exch": lambda old, new: new,
}


class Memory:
    """As on a GPU, an access that strays from a tensor faults only if it leaves all memory."""

    def __init__(self, start: int, size: int) -> None:
        self._start, self._size = start, size
        self._bytes = host.tensor_over(host.storage_at(start, size), torch.uint8)

    def _places(self, pointers: Tensor, dtype: torch.dtype) -> Tensor:
        offsets, width = pointers - self._start, dtype.itemsize
        if offsets.numel():
            lowest, highest = offsets.aminmax()
            if lowest < 0 or highest > self._size - width:
                raise KernelFault(ILLEGAL_ADDRESS, "A kernel reached outside the GPU's memory.")
            if (offsets & (width - 1)).any():
                raise KernelFault(MISALIGNED_ADDRESS, "A kernel used a misaligned address.")
        return offsets >> (width.bit_length() - 1)

    def load(self, dtype: torch.dtype, pointers: Tensor, mask: Tensor, other: Tensor) -> Tensor:
        if not mask.any():
            return other.expand(len(other), *pointers.shape[1:])
        is_whole = bool(mask.all())
        places = self._places(pointers if is_whole else pointers.where(mask, self._start), dtype)
        values = bits(self._bytes.view(dtype)).take(places)
        values = values != 0 if dtype == torch.bool else values.view(dtype)
        return values if is_whole else select(mask, values, other)

    def store(self, pointers: Tensor, values: Tensor, mask: Tensor) -> None:
        pointers, raw, mask = torch.broadcast_tensors(pointers, bits(values), mask)
        if not mask.all():
            pointers, raw = pointers[mask], raw[mask]
        self._bytes.view(raw.dtype)[self._places(pointers, raw.dtype)] = raw

    def add(self, pointers: Tensor, values: Tensor, mask: Tensor) -> None:
        """Adds atomically, for a kernel that does not ask what was there before."""
        pointers, values, mask = torch.broadcast_tensors(pointers, values, mask)
        places = self._places(pointers[mask], values.dtype)
        self._bytes.view(values.dtype).index_add_(0, places, values[mask])

    def update(
        self, how: str, pointers: Tensor, mask: Tensor, *given: Tensor
    ) -> tuple[Tensor, int]:
        """Returns what each lane found, and the turns that lanes with one address had to take."""
        pointers, mask, *operands = torch.broadcast_tensors(pointers, mask, *given)
        cells, operands = self._bytes.view(given[0].dtype), [one[mask] for one in operands]
        places, order = self._places(pointers[mask], cells.dtype).sort(stable=True)
        turns = torch.arange(len(places)) - torch.searchsorted(places, places)
        groups = turns.argsort(stable=True).split(turns.bincount().tolist()) if len(places) else ()
        found = torch.zeros_like(operands[0])
        for group in groups:
            lanes, old = order[group], cells[places[group]]
            found[lanes], (*expected, new) = old, (one[lanes] for one in operands)
            swapped = select(bits(old) == bits(expected[0]), new, old) if expected else None
            cells[places[group]] = _UPDATES[how](old, new) if swapped is None else swapped
        return torch.zeros(mask.shape, dtype=cells.dtype).masked_scatter(mask, found), len(groups)


@dataclass(frozen=True)
class Descriptor:
    """This is a tensor descriptor that a kernel has made for itself."""

    base: Tensor
    sizes: tuple[Tensor, ...]
    strides: tuple[Tensor, ...]
    padding: float

    def block(self, shape: tuple[int, ...], width: int, *starts: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the pointers of one block, and which of them lie inside the tensor."""
        rank = len(starts) + 1
        whole = (*(1 for _ in range(len(starts) - len(shape))), *shape)
        pointers, inside = lifted(self.base, rank), torch.tensor(True)
        for axis, start in enumerate(starts):
            index = lifted(start, rank) + lifted(torch.arange(whole[axis]), rank - axis - 1)
            pointers = pointers + index * lifted(self.strides[axis], rank) * width
            inside = inside & (index >= 0) & (index < lifted(self.sizes[axis], rank))
        pointers, inside = torch.broadcast_tensors(pointers, inside)
        return pointers.reshape(-1, *shape), inside.reshape(-1, *shape)
