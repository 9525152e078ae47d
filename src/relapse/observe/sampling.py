"""This module chooses the calls of a long program whose values the eager run records."""

import collections
from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves

from relapse.model.trace import Call
from relapse.observe.values.snapshot import MOST_ELEMENTS
from relapse.observe.values.walking import NAMED_ITEMS

# After so many bytes calls are recorded coarsely, and after twice as many not at all. Those that
# may make a new graph are always recorded in detail.
_MOST_BYTES = 2**30
_MOST_CALLS = 1000  # of one function; after that, the 1,024th, the 2,048th and so on
_MOST_KINDS = 8  # of call, for one function; Dynamo makes no more graphs than that either


class Detail(NamedTuple):
    """This says how much is read of a call's values."""

    elements: int  # of each tensor but the weights
    weight_elements: int  # of each weight, and of its gradient
    objects: int  # of each container within the call's reach


COARSE = Detail(2**16, 2**12, NAMED_ITEMS // 10)


def detail_for(number: int) -> Detail:
    """Gives the usual detail for the call of this number."""
    if number <= 2:
        return Detail(MOST_ELEMENTS, 2**20, 2**17)
    return COARSE._replace(elements=MOST_ELEMENTS)


class Sampling:
    """This chooses the calls to record. Those in `wanted` are recorded whatever they cost."""

    def __init__(self, wanted: Collection[str]) -> None:
        self._wanted = frozenset(wanted)
        self._kinds: dict[str, set[Hashable]] = collections.defaultdict(set)
        self._new_in: set[str] = set()  # the places whose next backward pass follows a new kind

    def chooses(self, call: Call, number: int, kind: Hashable, stored: int) -> Detail | None:
        """Says how to record a call, if at all.

        `number` says which call of its function this is, `kind` is from `kind_of`, and `stored`
        counts the bytes that have been recorded so far.
        """
        known = self._kinds[call.owner]
        is_new = kind not in known and len(known) < _MOST_KINDS
        if is_new:
            known.add(kind)
            self._new_in.add(call.place)
        if call.kind == "backward" and call.place in self._new_in:
            self._new_in.remove(call.place)
            is_new = True
        is_due = number <= _MOST_CALLS or number.bit_count() == 1
        if is_new or call.label in self._wanted or (is_due and stored < _MOST_BYTES):
            return detail_for(number)
        return COARSE if is_due and stored < 2 * _MOST_BYTES else None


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
