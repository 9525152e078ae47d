"""This module notices when one program of a launch reads what another writes.

The result then depends on their order, of which the interpreter tries only one.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from relapse.observe.emulation.kernels.arithmetic import lifted

_MOST_KEPT = 2**22  # addresses of each kind; a launch's first programs speak for the rest


class _Touch(NamedTuple):
    pointers: Tensor
    mask: Tensor
    programs: Tensor

    def lanes(self) -> tuple[Tensor, Tensor]:
        """Lists each address that was used, and the program that used it."""
        owners = lifted(self.programs, self.pointers.dim())
        pointers, mask, owners = torch.broadcast_tensors(self.pointers, self.mask, owners)
        return pointers[mask], owners[mask]


class Accesses:
    """These are the loads, or the stores, of one launch."""

    def __init__(self) -> None:
        self._kept: list[_Touch] = []
        self._size = 0

    def note(self, pointers: Tensor, mask: Tensor, programs: Tensor) -> None:
        if self._size < _MOST_KEPT:
            self._kept.append(_Touch(pointers, mask, programs))
            self._size += len(programs) * pointers[0].numel()

    def meet_those_of_others(self, stores: "Accesses") -> bool:
        """Says whether one of these loads read an address that another program stored to."""
        if not (self._kept and stores._kept):
            return False
        spans = [(int(one.pointers.min()), int(one.pointers.max())) for one in stores._kept]
        low, high = min(span[0] for span in spans), max(span[1] for span in spans)
        near = [
            one for one in self._kept if one.pointers.min() <= high and one.pointers.max() >= low
        ]
        if not near:
            return False
        written, writers = map(torch.cat, zip(*(one.lanes() for one in stores._kept), strict=True))
        read, readers = map(torch.cat, zip(*(one.lanes() for one in near), strict=True))
        if not len(written):
            return False
        written, order = written.sort()
        nearest = torch.searchsorted(written, read).clamp(max=len(written) - 1)
        return bool(((written[nearest] == read) & (writers[order[nearest]] != readers)).any())
