"""This module has the environment variables that a child gets."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from relapse.model.errors import RelapseError
from relapse.model.machine import EMULATED_GPU

# Any of these can turn the compiler off, or hide a bug, without a word.
_COMPILER = (
    "TORCHDYNAMO_",
    "TORCH_DYNAMO_",
    "TORCHINDUCTOR_",
    "TORCH_INDUCTOR_",
    "TORCH_COMPILE_",
    "TORCH_BISECT_",
    "TRITON_INTERPRET",
    "PYTHONOPTIMIZE",
    EMULATED_GPU,
)
_LOGGING = ("TORCHDYNAMO_VERBOSE", "TORCHDYNAMO_EXTENDED_DEBUG_")
# Importing Inductor sets this one, and every child is given its own.
_REPLACED = "TORCHINDUCTOR_CACHE_DIR"
# These turn the compiler or a program's checks off, hide its errors, or name a cache.
_NEVER_KEPT = re.compile(
    r"(TORCH_?DYNAMO|TORCH_COMPILE)_(DISABLE|SUPPRESS_ERRORS)|TORCH_BISECT_.*|TRITON_INTERPRET"
    rf"|{EMULATED_GPU}|PYTHONOPTIMIZE|.*_(CACHE_DIR|REMOTE_CACHE)"
)

FOR_FORKING = {
    "TORCHINDUCTOR_COMPILE_THREADS": "1",  # a pool of compile workers does not survive a fork
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # nor does CUDA, once it has been asked for its devices
}


def cleared_variables() -> list[str]:
    """Returns the inherited variables that no case sees."""
    return _cleared(os.environ)


def _cleared(variables: Mapping[str, str]) -> list[str]:
    return sorted(
        name
        for name in variables
        if name.startswith(_COMPILER) and not name.startswith(_LOGGING) and name != _REPLACED
    )


def compiler_settings(variables: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Returns those that a case does not get, and a user's program does."""
    kept = (name for name in _cleared(variables) if not _NEVER_KEPT.fullmatch(name))
    return {name: variables[name] for name in kept}


def spelled(variables: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in variables.items())


def as_flags(variables: Mapping[str, str]) -> list[str]:
    """Spells what a command was given as the flags that give it again."""
    return [
        "--emulate-gpu" if name == EMULATED_GPU else f"--env={name}={value}"
        for name, value in variables.items()
    ]


def inherited() -> dict[str, str]:
    cleared = cleared_variables()
    return {name: value for name, value in os.environ.items() if name not in cleared}


def empty_caches(folder: Path) -> dict[str, str]:
    """Returns the variables that put a run's caches and temporary files in `folder`.

    Caching stays on, since some bugs are in the caches, but starts from nothing.
    """
    (folder / "tmp").mkdir(parents=True)
    return {
        "TMPDIR": str(folder / "tmp"),
        "TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor"),
        "TRITON_CACHE_DIR": str(folder / "triton"),
    }


def parse_variables(settings: Iterable[str]) -> Mapping[str, str]:
    """Returns the values of --env."""
    parsed = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not (name and equals):
            raise RelapseError(f"--env takes NAME=VALUE, not {setting!r}. Try --env {name}=1.")
        parsed[name] = value
    return parsed


def cache_folder(name: str) -> Path:
    """Returns a folder of what Relapse keeps between runs."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("RELAPSE_CACHE") or user_cache / "relapse").absolute() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RelapseError(
            f"Cannot make {folder}: {error.strerror}. Set RELAPSE_CACHE to a writable folder."
        ) from None
    return folder


def lockstep_memory() -> int:
    """Returns the bytes that a graph's replays may take, or 0 to go by what is free."""
    setting = os.environ.get("RELAPSE_LOCKSTEP_GB") or "0"
    try:
        return int(float(setting) * 2**30)
    except (ValueError, OverflowError):
        raise RelapseError(
            f"RELAPSE_LOCKSTEP_GB is a number, such as 8, not {setting!r}."
        ) from None
