"""This module lets a replay handle a tensor subclass through the plain tensors that it holds."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import is_traceable_wrapper_subclass


def is_wrapper(value: Any) -> bool:
    """Says whether it is a subclass that torch can take apart, as a DTensor is."""
    return bool(is_traceable_wrapper_subclass(value)) and not value.is_nested


def parts_of(value: Any) -> list[Any]:
    """Lists the plain tensors that a subclass holds. Any other value is its own only part."""
    if not is_wrapper(value):
        return [value]
    if _is_in_flight(value):
        torch.ops._c10d_functional.wait_tensor(value.elem)
    held = (getattr(value, name) for name in value.__tensor_flatten__()[0])
    return [part for one in held if isinstance(one, torch.Tensor) for part in parts_of(one)]


def rebuilt(value: Any, new_part: Callable[[Any], Any]) -> Any:
    """Returns a subclass like `value`, with what `new_part` makes of each of its parts."""
    if not is_wrapper(value):
        return new_part(value)
    names, context = value.__tensor_flatten__()
    held = {name: getattr(value, name) for name in names}
    held |= {n: rebuilt(v, new_part) for n, v in held.items() if isinstance(v, torch.Tensor)}
    return type(value).__tensor_unflatten__(held, context, value.shape, value.stride()).detach()


def values_of(tensor: torch.Tensor) -> torch.Tensor:
    """Gives one plain tensor with all its values: a DTensor's own shard, or its parts in a row."""
    first, *others = (part.detach() for part in parts_of(tensor))
    if not others:
        return first
    wide = torch.float64 if tensor.dtype == torch.float64 else torch.float32
    return torch.cat([part.reshape(-1).to(wide) for part in (first, *others)])


def like_its_gradient(output: torch.Tensor) -> torch.Tensor:
    """Gives a tensor of the kind that autograd would hand back for this output."""
    if _is_in_flight(output):
        return values_of(output)
    coerce = getattr(output.detach(), "__coerce_tangent_metadata__", output.detach)
    return coerce()


def _is_in_flight(tensor: torch.Tensor) -> bool:
    return type(tensor).__name__ == "AsyncCollectiveTensor"
