"""Act on a module as soon as it is imported, without being the one who imports it."""

import importlib.abc
import importlib.util
import sys
import types
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any


def once_imported(name: str, callback: Callable[[Any], None]) -> None:
    if name in sys.modules:
        callback(sys.modules[name])
        return

    class Finder(importlib.abc.MetaPathFinder):
        searching = False

        def find_spec(self, fullname: str, *_: Any, **__: Any) -> ModuleSpec | None:
            if fullname != name or self.searching:
                return None
            self.searching = True
            try:
                spec = importlib.util.find_spec(name)
            finally:
                self.searching = False
            if spec is None or spec.loader is None:
                return None
            execute = spec.loader.exec_module

            def execute_then_call(module: types.ModuleType) -> None:
                execute(module)
                callback(module)

            spec.loader.exec_module = execute_then_call  # type: ignore[method-assign]
            return spec

    sys.meta_path.insert(0, Finder())
