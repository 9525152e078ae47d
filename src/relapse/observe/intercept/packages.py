"""This module checks a watched program's AOTInductor packages against the graphs they came from."""

import copy
import functools
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from relapse.model.trace import Unseen
from relapse.observe.intercept.exporting import in_lockstep
from relapse.observe.lockstep.graphs import Checker
from relapse.observe.lockstep.sample import Function


class Packages:
    """This remembers which graph went into each package, and checks the calls of a loaded one.

    `counting` takes a name, a function that checks, and the same function without the check.
    """

    def __init__(
        self,
        checker: Checker,
        write: Callable[[object], None],
        counting: Callable[[str, Function, Function], Function],
    ) -> None:
        self._checker, self._write, self._counting = checker, write, counting
        self._modules: dict[object, Any] = {}  # by the file, with the weights that went into it

    def step_into(self, inductor: Any) -> None:
        package, load = inductor.aoti_compile_and_package, inductor.aoti_load_package

        @functools.wraps(package)
        def packaging(exported_program: Any, *args: Any, **kwargs: Any) -> Any:
            module = None
            with suppress(Exception):  # then it is named as unseen when it is loaded
                module = copy.deepcopy(exported_program.module())
            path = package(exported_program, *args, **kwargs)
            self._modules[_key(path)] = module
            return path

        @functools.wraps(load)
        def loading(path: Any, *args: Any, **kwargs: Any) -> Any:
            loaded = load(path, *args, **kwargs)
            if (module := self._modules.get(_key(path))) is None:
                self._write(Unseen(f"the model ({path})", "was packaged out of Relapse's sight"))
            else:
                self._check(loaded, module, _name_of(path))
            return loaded

        inductor.aoti_compile_and_package, inductor.aoti_load_package = packaging, loading

    def _check(self, loaded: Any, module: Any, name: str) -> None:
        kind = type(loaded)
        real = functools.partial(kind.__call__, loaded)
        call = self._counting(name, in_lockstep(self._checker, module, real, real), real)

        def load_constants(*args: Any, **kwargs: Any) -> Any:
            self._write(Unseen(name, "was given other weights than its graph has"))
            loaded.__class__ = kind
            return loaded.load_constants(*args, **kwargs)

        changes = {"__call__": staticmethod(call), "load_constants": staticmethod(load_constants)}
        loaded.__class__ = type(kind.__name__, (kind,), changes)


def _key(file: Any) -> object:
    """Tells files apart, and a file from what it held before. A buffer is known by its id."""
    if not isinstance(file, str | os.PathLike):
        return id(file)
    status = os.stat(file)  # noqa: PTH116
    return status.st_dev, status.st_ino, status.st_mtime_ns


def _name_of(file: Any) -> str:
    is_path = isinstance(file, str | os.PathLike)
    return f"the package {os.path.basename(file)}" if is_path else "a package"  # noqa: PTH119
