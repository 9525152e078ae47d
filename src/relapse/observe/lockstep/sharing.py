"""This module finds the results of a graph that share memory in one replay and not in the other.

Two gradients in one tensor have the right values, until a second backward pass adds to both.
"""

import collections
import itertools
import math
from collections.abc import Sequence
from typing import Any

from relapse.model.failure import Difference
from relapse.observe.lockstep.accuracy import Fault
from relapse.observe.lockstep.replay import Key, Values
from relapse.observe.lockstep.subclasses import is_wrapper
from relapse.observe.values.snapshot import span_of

_OWN = "has its own memory"


def faults(inputs: Sequence[Any], eager: Values, compiled: Values, *, every: bool) -> list[Fault]:
    """Lists the values that only compiled code keeps in the memory of an input or a gradient.

    With `every`, so are two outputs that share, and whatever shares in eager alone. Those do no
    harm as a rule, since most outputs of a graph are temporaries that the program never sees.
    """
    # The gradient of a computed input is handed on to other operators, and is never added to.
    # That of a subclass is read before it is stored.
    stored = {
        at for at, x in enumerate(inputs) if getattr(x, "is_leaf", False) and not is_wrapper(x)
    }
    keys = [k for k in eager if k in compiled and (k.role != "gradient" or k.index in stored)]
    theirs, ours = _pairs(keys, eager), _pairs(keys, compiled)
    extra = [pair for pair in ours if pair not in theirs]
    if every:
        odd = extra + [pair for pair in theirs if pair not in ours]
    else:
        odd = [(key, other) for key, other in extra if {key.role, other.role} != {"output"}]
    return [_fault(key, other, shares=(key, other) in ours) for key, other in odd]


def named(difference: Difference, other: str) -> Difference:
    """Returns a difference in sharing, with `other` for the name of the second value."""
    words = f"shares memory with {other}"
    expected, actual = (_OWN, words) if difference.expected == _OWN else (words, _OWN)
    return Difference(
        role=difference.role,
        item=difference.item,
        aspect="aliasing",
        expected=expected,
        actual=actual,
        shared_with=(other,),
    )


def _pairs(keys: Sequence[Key], values: Values) -> dict[tuple[Key, Key], None]:
    by_storage = collections.defaultdict(list)
    for key in keys:
        by_storage[values[key].untyped_storage()._cdata].append(key)
    return {
        (key, other): None
        for members in by_storage.values()
        for key, other in itertools.combinations(members, 2)
        if key.role != "input" and span_of(values[key]).overlaps(span_of(values[other]))
    }


def _fault(key: Key, other: Key, *, shares: bool) -> Fault:
    item, name = (f"{key.role} {key.index}",), f"{other.role} {other.index}"
    bare = Difference(
        role=key.role, item=item, aspect="aliasing", expected=_OWN if shares else "", actual=""
    )
    return Fault(key, named(bare, name), True, math.inf, other)
