"""This module chooses the calls of a long program whose values the eager run records."""

import collections
from collections.abc import Collection, Hashable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from relapse.model.trace import Call

_MOST_BYTES = 2**30  # after that, only the calls that may make a new graph are recorded
_MOST_CALLS = 1000  # of one function; after that, the 1,024th, the 2,048th and so on
_MOST_KINDS = 8  # of call, for one function; Dynamo makes no more graphs than that either


class Sampling:
    """This chooses the calls to record. Those in `wanted` are recorded whatever they cost."""

    def __init__(self, wanted: Collection[str]) -> None:
        self.bytes = 0  # the size of what has been recorded so far
        self._wanted = frozenset(wanted)
        self._kinds: dict[str, set[Hashable]] = collections.defaultdict(set)
        self._new_in: set[str] = set()  # the places whose next backward pass follows a new kind

    def chooses(self, call: Call, number: int, kind: Hashable) -> bool:
        """Says whether to record a call.

        `number` says which call of its function this is, and `kind` is from `kind_of`.
        """
        known = self._kinds[call.owner]
        is_new = kind not in known and len(known) < _MOST_KINDS
        if is_new:
            known.add(kind)
            self._new_in.add(call.place)
        if call.kind == "backward" and call.place in self._new_in:
            self._new_in.remove(call.place)
            return True
        is_due = number <= _MOST_CALLS or number.bit_count() == 1
        return is_new or call.label in self._wanted or (is_due and self.bytes < _MOST_BYTES)


def kind_of(model: Any, args: Any, kwargs: Any) -> Hashable:
    """Gives what Dynamo most often compiles anew for, which as a rule saves a second eager run."""

    def guarded(value: Any) -> Any:
        if type(value) in (torch.Tensor, torch.nn.Parameter) and not value.is_nested:
            return value.shape, value.dtype, value.requires_grad
        return value if type(value) in (bool, str) else type(value)

    training = vars(model).get("training") if isinstance(model, torch.nn.Module) else None
    with torch._C.DisableTorchFunction():
        given = tuple(map(guarded, tree_leaves((args, kwargs))[:64]))
    return torch.is_grad_enabled(), training, given
