"""This module describes a live value, and writes its recipe: source that makes one like it."""

import ast
import math
import re
import types
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch

from relapse.source import tensors
from relapse.source.observations import Value

_MOST_ITEMS = 8
_MOST_REMEMBERED = 1000
_INDEXED = (list, tuple, range, torch.Size, torch.nn.Sequential, torch.nn.ModuleList)
_NEEDLESS = re.compile(r"\b(in|out)_features=|, bias=True|(, )?inplace=False")
_MINDS_TRAINING = re.compile(r"[Dd]ropout|BatchNorm|InstanceNorm|RReLU")


class Describer:
    """Describes values. `path` is the script's, and only its own functions count as callees."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._made: dict[int, tuple[Any, str]] = {}  # the object is held so that its id stays its

    def remembering(self, kind: type) -> Callable[..., Any]:
        """Wraps one of the script's classes, so that its instances know the call that made them."""

        def make(*args: Any, **kwargs: Any) -> Any:
            listed, made = self.arguments(args, kwargs), kind(*args, **kwargs)
            if listed is not None and len(self._made) < _MOST_REMEMBERED:
                self._made[id(made)] = made, f"{kind.__name__}({listed})"
            return made

        return make

    def arguments(self, args: Any, kwargs: Any, otherwise: str | None = None) -> str | None:
        """Returns arguments like these, as source.

        `otherwise` stands for one that has no recipe.
        """
        given = [*(("", value) for value in args), *((f"{k}=", v) for k, v in kwargs.items())]
        recipes = [(key, self._recipe_of(v) or _recipe(v) or otherwise) for key, v in given]
        known = all(recipe for _, recipe in recipes)
        return ", ".join(f"{key}{recipe}" for key, recipe in recipes) if known else None

    def _recipe_of(self, value: Any) -> str | None:
        return self._made.get(id(value), (None, None))[1]

    def describe(self, value: Any) -> Value:
        kind = type(value)
        length = len(value) if kind in _INDEXED or _is_chain(value) else None
        if issubclass(kind, torch.Tensor):
            shape = None if value.is_nested else tuple(value.shape)
            return Value("tensor", _recipe(value), shape, tensors.dtype_of(value))
        if _is_constant(value):
            return Value("constant", _recipe(value), length=length)
        if kind in (list, tuple, dict) and len(value) <= _MOST_ITEMS:
            items = value.values() if kind is dict else value
            if any(isinstance(item, torch.Tensor) for item in items):
                return Value("tensors", _recipe(value), length=length)
            if items and all(map(_is_constant, items)):
                return Value("constant", _recipe(value), length=length)
        if kind is types.FunctionType:
            return Value("function", callee=_line_of(value, self._path))
        if kind is types.MethodType:
            return Value("function", callee=_line_of(value.__func__, self._path), bound=True)
        if issubclass(kind, torch.nn.Module):
            callee = _line_of(vars(value).get("forward", kind.forward), self._path)
            recipe, chain = self._recipe_of(value) or _layer(value), _is_chain(value)
            return Value("module", recipe, length=length, callee=callee, bound=True, chain=chain)
        callee = _line_of(kind.__call__, self._path) if callable(value) else None
        return Value("other", self._recipe_of(value), length=length, callee=callee, bound=True)


def _is_chain(value: Any) -> bool:
    return getattr(type(value), "forward", None) is torch.nn.Sequential.forward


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
            return tensors.like(value, value.requires_grad and torch.is_grad_enabled())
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


def _layer(module: torch.nn.Module) -> str | None:
    """Returns the call that makes a layer, which is how most of torch's own layers print."""
    if getattr(torch.nn, type(module).__name__, None) is not type(module) or module._modules:
        return None
    made = "torch.nn." + _NEEDLESS.sub("", repr(module))
    try:
        ast.parse(made)
    except SyntaxError:
        return None
    weight = next(module.parameters(), None)
    if weight is not None and weight.device.type != "cpu":
        made += f".to({weight.device.type!r})"
    if weight is not None and weight.dtype != torch.float32:
        made += f".to({weight.dtype})"
    return f"{made}.eval()" if not module.training and _MINDS_TRAINING.search(made) else made
