"""This module has what an eager run gets in the place of an exported program and its module.

Each passes for the real thing, which is made only if the program asks for something that it has.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch

_REGISTERS = ("_parameters", "_buffers", "_modules", "_non_persistent_buffers_set")


class UnexportedProgram:
    """This stands in for an ExportedProgram."""

    def __init__(self, export: Callable[[], Any], module: Callable[[Any], Any]) -> None:
        self.exported = functools.cache(export)
        self.module = lambda **_: module(self)
        self.run_decompositions = lambda *_, **__: self

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return torch.export.ExportedProgram

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.exported(), name)


class UnexportedModule(torch.nn.Module):  # type: ignore[misc]
    """This runs the module that was exported, and has its weights under their own names."""

    def __init__(self, module: torch.nn.Module, exported: Callable[[], Any]) -> None:
        super().__init__()
        own = {name: vars(module)[name] for name in _REGISTERS}
        own |= {"_original": module, "_exported": functools.cache(exported)}
        for name, value in own.items():
            object.__setattr__(self, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return torch.fx.GraphModule

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._original(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name.startswith("_"):  # as torch's own code looks for, on any module
                raise
        return getattr(self._exported(), name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return UnexportedModule, (self._original, self._exported)
