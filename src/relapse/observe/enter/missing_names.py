"""This module checks that a build has the private names and config keys that a repro uses."""

import importlib
import sys
from collections.abc import Iterable
from types import ModuleType


def first_lack(names: Iterable[str]) -> str:
    """Returns the reason to skip the repro, or "" if the build has all these names."""
    missing = next(filter(None, map(_missing_part, names)), "")
    return missing and f"needs {missing}, which this build lacks"


def _missing_part(name: str) -> str:
    """Returns the shortest start of `name` that leads nowhere, or "" if there is none."""
    path, *parts = name.split(".")
    owner: object = sys.modules.get(path)
    for part in parts:
        # Anything else may get its attributes only as the repro runs.
        if not (isinstance(owner, (ModuleType, type)) or type(owner).__name__ == "SubConfigProxy"):
            break
        path = f"{path}.{part}"
        try:
            owner = _found(owner, part, path)
        except ModuleNotFoundError as error:
            return path if f"{path}.".startswith(f"{error.name}.") else ""
        except Exception:  # it is there but broken, and the run will say how
            break
    return ""


def _found(owner: object, part: str, path: str) -> object:
    if path in sys.modules:  # a package may hide it behind a function of the same name
        return sys.modules[path]
    return getattr(owner, part) if hasattr(owner, part) else importlib.import_module(path)
