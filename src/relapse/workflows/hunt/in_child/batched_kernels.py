"""This module builds the C++ kernels of many graphs as one library, with Inductor's own flags.

Inductor runs the C++ compiler once for each kernel, which takes several times as long as all else.
This is for screening alone: no failure is reported unless it also shows without it.
"""

import ctypes
import re
from collections.abc import Callable, Sequence
from typing import Any

from torch._inductor.async_compile import AsyncCompile
from torch._inductor.codecache import CppCodeCache

_NUMBERS = {"float": ctypes.c_float, "double": ctypes.c_double, "int64_t": ctypes.c_int64}


class NotBuiltYet(Exception):
    """This is raised by a kernel that is called too soon. Call `build`, and run its graph again."""


class BatchedKernels:
    """Takes every C++ kernel from Inductor, from the moment that it is made.

    With `on_demand`, a kernel that is called too soon builds all that are waiting, and runs.
    """

    def __init__(self, *, on_demand: bool = False) -> None:
        self._on_demand = on_demand
        self._waiting: dict[str, str] = {}
        self._built: dict[str, ctypes.CDLL | Exception] = {}
        AsyncCompile.cpp_pybinding = self._defer

    def build(self) -> None:
        self._build(list(self._waiting))

    def _build(self, names: Sequence[str]) -> None:
        if not names:
            return
        source = "".join(self._waiting[name] for name in names)
        try:
            outcome = CppCodeCache.load_async(source)()
        except Exception as error:
            if len(names) > 1:  # one kernel that does not compile must not spoil the others
                self._build(names[::2])
                self._build(names[1::2])
                return
            outcome = error
        for name in names:
            self._built[name] = outcome
            del self._waiting[name]

    def _defer(self, types: list[str], source: str) -> Callable[..., None]:
        name = f"kernel_{len(self._built) + len(self._waiting)}"
        self._waiting[name] = re.sub(r"\bkernel\(", f"{name}(", source)

        def kernel(*args: Any) -> None:
            if self._on_demand and name in self._waiting:
                self.build()
            library = self._built.get(name, NotBuiltYet())
            if isinstance(library, Exception):
                raise library
            library[name](*map(_as_c, types, args))

        return kernel


def _as_c(kind: str, value: Any) -> Any:
    if "*" in kind:
        return ctypes.c_void_p(value.data_ptr())
    return _NUMBERS[kind.removeprefix("const ")](value)
