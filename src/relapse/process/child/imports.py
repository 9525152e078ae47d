"""This module acts on a module's import, without being the one who imports it."""

import gc
import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Execute = Callable[[ModuleType], None]


def once_imported(name: str, callback: Callable[[Any], None]) -> None:
    def execute_then_call(execute: Execute, module: ModuleType) -> None:
        execute(module)
        callback(module)

    if name in sys.modules:
        callback(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Finder(name, execute_then_call))


def around_imports(package: str, context: Callable[[], AbstractContextManager[None]]) -> None:
    """Has each module of a package that is still to be imported execute inside a context."""

    def execute_inside(execute: Execute, module: ModuleType) -> None:
        with context():
            execute(module)

    sys.meta_path.insert(0, _Finder(f"{package}.", execute_inside))


def hasten() -> None:
    """Turns the garbage collector off while torch is imported.

    A third of the time that these imports take goes to collecting garbage that is not there.
    """

    def without_collecting(execute: Execute, module: ModuleType) -> None:
        if not gc.isenabled():
            return execute(module)
        gc.disable()
        try:
            return execute(module)
        finally:
            gc.freeze()
            gc.enable()

    for name in ("torch", "torch._dynamo", "torch._inductor.compile_fx"):
        sys.meta_path.insert(0, _Finder(name, without_collecting))


class _Finder(importlib.abc.MetaPathFinder):
    """Finds one module as it would be found anyway, and has `around` execute it.

    A name that ends in a dot stands for every module inside that package.
    """

    def __init__(self, name: str, around: Callable[[Execute, ModuleType], None]) -> None:
        self._name = name
        self._around = around
        self._searching = False

    def find_spec(self, fullname: str, *_: Any, **__: Any) -> ModuleSpec | None:
        is_inside = self._name.endswith(".") and fullname.startswith(self._name)
        if not (fullname == self._name or is_inside) or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(fullname)
        finally:
            self._searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: self._around(execute, module)  # type: ignore[method-assign]
        return spec
