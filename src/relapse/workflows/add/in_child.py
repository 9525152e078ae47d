"""Reads the compiler's settings, under the interpreter that is tested."""

import importlib
from collections.abc import Mapping

_MODULES = ("torch._dynamo.config", "torch._functorch.config", "torch._inductor.config")


def perform(_: object) -> Mapping[str, object]:
    return {
        f"{module}.{name}": value
        for module in _MODULES
        for name, value in importlib.import_module(module).get_config_copy().items()
        if isinstance(value, str | int | float | None)
    }
