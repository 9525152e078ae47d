"""This module follows what earlier calls returned, which a later call must not write over."""

import collections
import functools
import weakref
from collections.abc import Mapping
from typing import Any

import torch

from relapse.model.failure import Item

_MOST_FOLLOWED = 8  # tensors; they are the latest


class EarlierOutputs:
    """This follows the latest outputs for as long as the program holds them.

    CUDA graphs write over theirs by design, so outputs on a GPU are let go once one is captured.
    """

    def __init__(self) -> None:
        self._followed: collections.deque[tuple[Item, weakref.ref[torch.Tensor]]] = (
            collections.deque(maxlen=_MOST_FOLLOWED)
        )
        self._has_cuda_graphs = False
        begin = torch.cuda.CUDAGraph.capture_begin

        @functools.wraps(begin)
        def capture_begin(*args: Any, **kwargs: Any) -> Any:
            self._has_cuda_graphs = True
            return begin(*args, **kwargs)

        torch.cuda.CUDAGraph.capture_begin = capture_begin

    def follow(self, label: str, outputs: Mapping[Item, Any]) -> None:
        tensors = [pair for pair in outputs.items() if issubclass(type(pair[1]), torch.Tensor)]
        for item, tensor in tensors[: _MOST_FOLLOWED // 2]:
            self._followed.append(((f"{''.join(item)} of {label}",), weakref.ref(tensor)))

    def now(self) -> dict[Item, Any]:
        alive = ((item, reference()) for item, reference in list(self._followed))
        return {
            item: tensor
            for item, tensor in alive
            if tensor is not None and not (self._has_cuda_graphs and tensor.is_cuda)
        }
