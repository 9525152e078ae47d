"""This module keeps track of the tensors that a later backward pass would leave a gradient in."""

import weakref
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from relapse.model.failure import Item


class Gradients:
    def __init__(self) -> None:
        self._followed: dict[int, tuple[Item, weakref.ref[torch.Tensor]]] = {}

    def follow(self, values: Mapping[Item, Any]) -> None:
        for item, value in values.items():
            if issubclass(type(value), torch.Tensor) and value.requires_grad:
                for leaf in _leaves_behind(value):
                    known = self._followed.get(id(leaf))
                    if known is None or known[1]() is not leaf:
                        name = item if leaf is value else (f"(a source of {''.join(item)})",)
                        self._followed.pop(id(leaf), None)
                        self._followed[id(leaf)] = (*name, ".grad"), weakref.ref(leaf)

    def now(self) -> dict[Item, Any]:
        """Returns each gradient by name. Of tensors that share a name, the latest one counts."""
        known = list(self._followed.items())
        self._followed = {key: kept for key, kept in known if kept[1]() is not None}
        alive = ((item, reference()) for _, (item, reference) in known)
        return {item: leaf.grad for item, leaf in alive if leaf is not None and leaf.is_leaf}


def _leaves_behind(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    """Yields the tensor if it is a leaf, or else the leaves a few eager operations before it."""
    if tensor.is_leaf:
        yield tensor
        return
    queue = [tensor.grad_fn]
    for node in queue:
        if hasattr(node, "variable"):
            yield node.variable
        elif len(queue) < 4 and len(following := getattr(node, "next_functions", ())) == 1:
            queue += (earlier for earlier, _ in following)
