"""Describe a live value, and write the expression that makes one like it."""

import math
import types
from contextlib import suppress
from typing import Any

import torch

from relapse.execution.survey import Value

_MOST_ITEMS = 8
_FEW_VALUES = 4  # so many integers are simply written out


def describe(value: Any, path: str) -> Value:
    """`path` is the script's: only its own functions count as callees."""
    kind = type(value)
    if issubclass(kind, torch.Tensor):
        shape = None if value.is_nested else tuple(value.shape)
        return Value("tensor", _recipe(value), shape)
    if _is_constant(value):
        length = len(value) if isinstance(value, tuple) else None
        return Value("constant", _recipe(value), length=length)
    if kind in (list, tuple, dict):
        length = None if kind is dict else len(value)
        items = value.values() if kind is dict else value
        if len(value) <= _MOST_ITEMS and any(isinstance(item, torch.Tensor) for item in items):
            return Value("tensors", _recipe(value), length=length)
        return Value("other", length=length)
    if kind is range:
        return Value("other", length=len(value))
    if issubclass(kind, torch.nn.Module):
        chain = kind is torch.nn.Sequential
        length = len(value) if chain or kind is torch.nn.ModuleList else None
        callee = _line_of(vars(value).get("forward", kind.forward), path)
        return Value("module", _layer(value), length=length, callee=callee, bound=True, chain=chain)
    if kind is types.MethodType:
        return Value("function", callee=_line_of(value.__func__, path), bound=True)
    if kind is types.FunctionType:
        return Value("function", callee=_line_of(value, path))
    return Value(
        "other", callee=_line_of(kind.__call__, path) if callable(value) else None, bound=True
    )


def _line_of(function: Any, path: str) -> int | None:
    if type(function) is types.FunctionType and function.__code__.co_filename == path:
        return function.__code__.co_firstlineno
    return None


def _is_constant(value: Any) -> bool:
    if type(value) in (tuple, torch.Size):
        return len(value) <= _MOST_ITEMS and all(map(_is_constant, value))
    if type(value) is float:
        return math.isfinite(value)
    if type(value) is str:
        return len(value) <= 40
    return type(value) in (type(None), bool, int, torch.dtype, torch.device)


def _recipe(value: Any) -> str | None:
    kind = type(value)
    if kind in (torch.Tensor, torch.nn.Parameter):
        # Sparse and batched tensors, among others, will not say what they hold.
        with suppress(RuntimeError), torch._C.DisableTorchFunction():
            return _tensor(value)
    elif kind in (list, tuple, torch.Size, dict) and len(value) <= _MOST_ITEMS:
        items = [_recipe(item) for item in (value.values() if kind is dict else value)]
        if None in items or (kind is dict and not all(map(_is_constant, value))):
            return None
        if kind is dict:
            pairs = (f"{_recipe(key)}: {item}" for key, item in zip(value, items, strict=True))
            return f"{{{', '.join(pairs)}}}"
        listed = "".join(f"{item}, " for item in items)
        return f"[{listed}]" if kind is list else f"({listed})"
    elif _is_constant(value):
        return repr(value.type if kind is torch.device else value)
    return None


def _tensor(tensor: torch.Tensor) -> str:
    """It has the shape, dtype, device, order of strides and range of values of `tensor`."""
    order = list(range(tensor.dim()))
    if not tensor.is_contiguous():
        order.sort(key=lambda dim: -tensor.stride(dim))
    stored = tuple(tensor.shape[dim] for dim in order)
    factory, arguments = _factory(tensor.detach(), stored)
    implied = torch.int64 if factory in ("randint", "tensor") else torch.float32
    if tensor.dtype != implied:
        arguments += f", dtype={tensor.dtype}"
    if tensor.device.type != "cpu":
        arguments += f", device={tensor.device.type!r}"
    if tensor.requires_grad and torch.is_grad_enabled():
        arguments += ", requires_grad=True"
    made = f"torch.{factory}({arguments})"
    if order == sorted(order):
        return made
    return f"{made}.permute({', '.join(str(order.index(dim)) for dim in sorted(order))})"


def _factory(values: torch.Tensor, shape: tuple[int, ...]) -> tuple[str, str]:
    sizes = ", ".join(map(str, shape)) or "()"
    if values.is_complex() or not values.numel():
        return "randn" if values.is_complex() else "zeros", sizes
    low, high = (bound.item() for bound in values.double().aminmax())
    if low == high and low in (0, 1):
        return "ones" if low else "zeros", sizes
    if values.is_floating_point():
        return "rand" if low >= 0 else "randn", sizes
    if values.numel() <= _FEW_VALUES and values.is_contiguous():
        return "tensor", repr(values.tolist())
    return "randint", f"{int(low)}, {int(high) + 1}, {shape}"


def _layer(module: torch.nn.Module) -> str | None:
    """torch's own layers print as the call that makes them."""
    if getattr(torch.nn, type(module).__name__, None) is not type(module) or module._modules:
        return None
    made = f"torch.nn.{module!r}"
    weight = next(module.parameters(), None)
    if weight is not None and weight.device.type != "cpu":
        made += f".to({weight.device.type!r})"
    if weight is not None and weight.dtype != torch.float32:
        made += f".to({weight.dtype})"
    return made if module.training else f"{made}.eval()"
