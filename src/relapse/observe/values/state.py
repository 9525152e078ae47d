"""This module finds the state that a compiled callable can change: module, closure and globals."""

import dis
import enum
import functools
import types
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import torch

from relapse.observe import own_code
from relapse.observe.values.walking import NamedValues, walk


class _Binding(enum.Enum):
    UNSET = "not defined"

    def __str__(self) -> str:
        return self.value


def state_of(model: Any, most: int) -> NamedValues:
    roots: dict[str, Any] = {}
    _gather(model, roots, set())
    for name, value in roots.items():
        yield from walk((name,), value, most=most)


def _gather(target: Any, roots: dict[str, Any], seen: set[int]) -> None:
    kind = type(target)
    if id(target) in seen:
        return
    seen.add(id(target))
    if kind is functools.partial:
        roots.setdefault("partial", (target.args, target.keywords))
        _gather(target.func, roots, seen)
    elif kind is types.MethodType:
        _gather(target.__self__, roots, seen)
        _gather(target.__func__, roots, seen)
    elif kind is not types.FunctionType:
        roots.setdefault("self", target)
        if issubclass(kind, torch.nn.Module):
            for function in _code_of(target):
                _gather(function, roots, seen)
    elif hasattr(target, "__wrapped__"):
        _gather(target.__wrapped__, roots, seen)
    elif own_code.is_own(target.__code__.co_filename):
        for name, value in _names_used_by(target):
            if type(value) is types.FunctionType:
                _gather(value, roots, seen)
            elif not name.startswith("__"):
                roots.setdefault(name, value)


def _code_of(module: torch.nn.Module) -> Iterator[Any]:
    """Yields the `forward` of a module and of each one inside it, and their forward hooks."""
    for part in torch.nn.Module.modules(module):
        yield type(part).forward
        for hooks in ("_forward_pre_hooks", "_forward_hooks"):
            yield from vars(part).get(hooks, {}).values()


def _names_used_by(function: types.FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:
            yield name, _Binding.UNSET
    codes = [function.__code__]
    for code in codes:
        codes += (const for const in code.co_consts if isinstance(const, types.CodeType))
        for name in code.co_names:
            if name in function.__globals__:
                yield name, function.__globals__[name]
            elif name in _globals_set_by(code):
                yield name, _Binding.UNSET


@functools.cache
def _globals_set_by(code: types.CodeType) -> frozenset[str]:
    changes = ("STORE_GLOBAL", "DELETE_GLOBAL")
    if not any(dis.opmap[name] in code.co_code[::2] for name in changes):
        return frozenset()
    return frozenset(step.argval for step in dis.get_instructions(code) if step.opname in changes)


def global_modes() -> dict[str, str]:
    """Gives those of torch's settings that outlast a call which fails to put them back."""
    modes = {
        "torch.is_grad_enabled()": torch.is_grad_enabled(),
        "torch.is_inference_mode_enabled()": torch.is_inference_mode_enabled(),
        "torch.get_default_dtype()": torch.get_default_dtype(),
        "torch.get_deterministic_debug_mode()": torch.get_deterministic_debug_mode(),
    }
    for device in ("cpu", "cuda"):
        modes[f"torch.is_autocast_enabled({device!r})"] = torch.is_autocast_enabled(device)
        modes[f"torch.get_autocast_dtype({device!r})"] = torch.get_autocast_dtype(device)
    with suppress(RuntimeError):  # as when the old and the new way to set it have both been used
        modes["torch.get_default_device()"] = torch.get_default_device()
        modes["torch.get_float32_matmul_precision()"] = torch.get_float32_matmul_precision()
    return {name: str(value) for name, value in modes.items()}
