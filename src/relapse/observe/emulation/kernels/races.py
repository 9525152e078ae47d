"""This module notices when one program of a launch reads or overwrites what another writes.

The result then depends on their order, of which the interpreter tries only one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from relapse.observe.emulation.kernels.arithmetic import bits, lifted
from relapse.observe.emulation.kernels.memory import Memory

_MOST_KEPT = 2**22  # addresses of each kind; a launch's first programs speak for the rest


class _Touch(NamedTuple):
    pointers: Tensor
    mask: Tensor
    programs: Tensor
    stored: Tensor | None  # a load or an atomic has nothing here

    def lanes(self) -> tuple[Tensor, Tensor]:
        """Lists each address that was used, and the program that used it."""
        owners = lifted(self.programs, self.pointers.dim())
        pointers, mask, owners = torch.broadcast_tensors(self.pointers, self.mask, owners)
        return pointers[mask], owners[mask]


class Accesses:
    """These are the reads, or the writes, of one launch."""

    def __init__(self) -> None:
        self.kept: list[_Touch] = []
        self._size = 0

    def note(
        self, pointers: Tensor, mask: Tensor, programs: Tensor, stored: Tensor | None = None
    ) -> None:
        if self._size < _MOST_KEPT:
            self.kept.append(_Touch(pointers, mask, programs, stored))
            self._size += len(programs) * pointers[0].numel()


def has_race(reads: Accesses, writes: Accesses, memory: Memory) -> bool:
    """Says, once a launch has ended, whether its result may depend on the order of its programs.

    Programs that store one value at one address do not race, and nor do atomics among themselves.
    """
    overwritten = []
    for write in writes.kept:
        if write.stored is not None:
            stored = bits(write.stored)
            is_lost = memory.load(stored.dtype, write.pointers, write.mask, stored) != stored
            if is_lost.any():
                overwritten.append(write._replace(mask=is_lost))
    return _meet_writes_of_others([*reads.kept, *overwritten], writes.kept)


def _meet_writes_of_others(touches: Sequence[_Touch], writes: Sequence[_Touch]) -> bool:
    if not (touches and writes):
        return False
    low = min(int(write.pointers.min()) for write in writes)
    high = max(int(write.pointers.max()) for write in writes)
    near = [one for one in touches if one.pointers.min() <= high and one.pointers.max() >= low]
    if not near:
        return False
    written, writers = map(torch.cat, zip(*(one.lanes() for one in writes), strict=True))
    used, users = map(torch.cat, zip(*(one.lanes() for one in near), strict=True))
    if not len(written):
        return False
    addresses, places = written.unique(return_inverse=True)
    nearest = torch.searchsorted(addresses, used).clamp(max=len(addresses) - 1)
    first, last = (
        torch.zeros_like(addresses).scatter_reduce(0, places, writers, end, include_self=False)
        for end in ("amin", "amax")
    )
    by_another = (first[nearest] != users) | (last[nearest] != users)
    return bool(((addresses[nearest] == used) & by_another).any())
