"""This module keeps track of the tensors that a later backward pass would leave a gradient in."""

import functools
import sys
import weakref
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from relapse.model.failure import Item
from relapse.observe.values.snapshot import unobserved


class Gradients:
    """This follows the leaves that compiled calls have within reach, each under its own name."""

    def __init__(self) -> None:
        self._followed: dict[int, tuple[Item, weakref.ref[torch.Tensor]]] = {}
        self._functions: dict[Item, str] = {}  # the first to have used each name
        self._direct: set[Item] = set()  # the names of leaves that a call itself was given

    def follow(self, function: str, values: Mapping[Item, Any]) -> set[int]:
        """Follows the leaves behind a call's values, and returns their ids."""
        met = set()
        for item, value in values.items():
            if issubclass(type(value), torch.Tensor) and value.requires_grad:
                for leaf in _leaves_behind(value):
                    met.add(id(leaf))
                    known = self._followed.get(id(leaf))
                    if known is None or known[1]() is not leaf:
                        name = item if leaf is value else (f"(a source of {''.join(item)})",)
                        self._add(function, (*name, ".grad"), leaf, is_direct=leaf is value)
        return met

    def _add(self, function: str, name: Item, leaf: torch.Tensor, *, is_direct: bool) -> None:
        # Layers that are compiled one by one all have a `self.weight`.
        if self._functions.setdefault(name, function) != function:
            name = (*name, f" of {function}")
        self._followed.pop(id(leaf), None)
        self._followed[id(leaf)] = name, weakref.ref(leaf)
        self._direct |= {name} if is_direct else set()

    def now(self, only: Container[int] | None = None) -> dict[Item, Any]:
        """Returns each gradient by name, or only those of the leaves with these ids."""
        leaves = self._leaves().items()
        return {item: leaf.grad for item, leaf in leaves if only is None or id(leaf) in only}

    def versions(self) -> dict[Item, tuple[int, int]]:
        """Returns something that changes whenever a gradient is made, replaced or written to."""
        grads = ((item, grad) for item, grad in self.now().items() if grad is not None)
        return {item: (id(g), 0 if g.is_inference() else g._version) for item, g in grads}

    def _leaves(self) -> dict[Item, torch.Tensor]:
        """Of tensors that share a name, the latest one counts."""
        known = list(self._followed.items())
        self._followed = {key: kept for key, kept in known if kept[1]() is not None}
        alive = ((item, reference()) for _, (item, reference) in known)
        return {item: leaf for item, leaf in alive if leaf is not None and leaf.is_leaf}

    @contextmanager
    def of_other_weights(self, roots: Iterable[Any]) -> Iterator[dict[Item, Any]]:
        """Yields what a backward pass from `roots` gives to the weights that no call has in reach.

        Those of the eager layers before a compiled function are such. They have no name that is
        the same in every run, so the gradients of each shape are added up.
        """
        sums: dict[Item, Any] = {}
        named = {id(leaf) for item, leaf in self._leaves().items() if item in self._direct}

        def add(name: Item, gradient: Any) -> None:
            if type(gradient) is torch.Tensor and gradient.layout == torch.strided:
                with unobserved():
                    sums[name] = gradient.detach() + (0 if sums[name] is None else sums[name])

        with ExitStack() as hooks:
            for weight in () if _hooks_are_compiled() else _weights_behind(roots):
                if id(weight) not in named:
                    with unobserved():
                        kind = f"{list(weight.shape)} of {weight.dtype} on {weight.device}"
                        name = (f"(the sum over other weights of shape {kind})", ".grad")
                        sums[name] = None
                        hooks.enter_context(weight.register_hook(functools.partial(add, name)))
            yield sums


def _hooks_are_compiled() -> bool:
    """Says whether compiled autograd may be at work, which would trace a hook of ours."""
    dynamo: Any = sys.modules.get("torch._dynamo")
    is_on = dynamo and getattr(dynamo.compiled_autograd, "compiled_autograd_enabled", True)
    return bool(is_on or (dynamo and dynamo.config.compiled_autograd))


def _weights_behind(roots: Iterable[Any]) -> Iterator[torch.Tensor]:
    with unobserved():
        queue: list[Any] = [getattr(root, "grad_fn", None) for root in roots]
    seen = {None, *queue}
    for node in queue:
        if type(node).__name__ == "AccumulateGrad":
            if type(node.variable) is torch.nn.Parameter and node.variable.requires_grad:
                yield node.variable
        else:
            for earlier, _ in getattr(node, "next_functions", ()):
                queue += [] if earlier in seen else [earlier]
                seen.add(earlier)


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
