"""This module has lockstep judge a graph's change to an input, which the input may dwarf."""

from collections.abc import Sequence
from typing import Any

import torch

from relapse.observe.lockstep.replay import Key, Values
from relapse.observe.lockstep.subclasses import values_of
from relapse.observe.values.compare import errors_of_change, widened


def changed_differently(inputs: Sequence[Any], eager: Values, compiled: Values) -> list[int]:
    """Lists the inputs that the two replays changed in unlike ways, by their index."""
    found = []
    for key, want in eager.items():
        got = compiled.get(key)
        if key.role != "input" or not want.is_floating_point() or want.element_size() < 2:
            continue
        if got is None or want.shape != got.shape or torch.equal(want, got):
            continue
        if (given := values_of(inputs[key.index])).shape == want.shape:
            before = widened(given)
            errors = errors_of_change(before, widened(want), before, widened(got), want.dtype)
            found += [key.index] if errors.max() > 1 else []
    return found


def with_each_change(inputs: Sequence[Any], chosen: Sequence[int], values: Values) -> Values:
    """Returns `values` with the change to each chosen input as one more value."""
    if not chosen:
        return values
    more = Values(values)
    for index in chosen:
        if (after := values.get(Key("input", index))) is not None:
            change = after.double() - values_of(inputs[index]).double()
            more[Key("change", index)] = change.to(after.dtype)
    return more
