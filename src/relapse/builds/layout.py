"""This module says what becomes of each file of PyTorch's repository in an installed wheel."""

from collections.abc import Sequence
from enum import Enum
from fnmatch import fnmatchcase

PACKAGES = ("torch", "functorch")
INCLUDE = "torch/include"

# Each is a git pathspec too: it names a file or a folder, and `*` crosses slashes.
COMPILED = (
    "aten",
    "c10",
    "caffe2",
    "cmake",
    "third_party",
    "tools/autograd",
    "torchgen",
    "torch/csrc",
    "torch/headeronly",
    "torch/lib",
    "torch/nativert/*.cpp",
    "torch/*.h",
    "functorch/csrc",
    "*CMakeLists.txt",
    "build_variables.bzl",
    ".ci/docker/ci_commit_pins/triton*",
    ".ci/docker/triton*version.txt",
)
# These are there to be included by the C++ that Inductor generates.
_RUNTIME_HEADERS = (
    "torch/csrc/inductor/aoti_include/*.h",
    "torch/csrc/inductor/aoti_runtime/*.h",
    "torch/csrc/inductor/array_ref_impl.h",
    "torch/csrc/inductor/cpp_prefix.h",
    "torch/csrc/inductor/cpp_wrapper/*.h",
)
_READ_AS_TEXT = "torch/csrc/inductor/aoti_runtime/model.h"  # so a wheel has it in two places
_TEMPLATES = ("torch/_inductor/*.h", "torch/utils/*.h")
_NEVER_RUN = (
    *("test", "aten/*/test", "c10/test", "c10/*/test"),
    *(f"functorch/{part}" for part in ("benchmarks", "docs", "examples", "op_analysis")),
    *(f"*.{suffix}" for suffix in ("md", "rst", "png", "svg", "ipynb", "pyi", "pyi.in", "pyc")),
)
_NOT_PACKAGED = ("*.txt", "*.bzl", "*.bazel", "*.sh", "*/.*")


class Fate(Enum):
    INSTALLED = "installed"  # as it stands, so an overlay can change it
    COMPILED = "compiled"  # compiled code, what generates it, or the Triton pin
    DROPPED = "dropped"  # tests, docs and the like
    OUTSIDE = "outside"  # no path of the repository at all


def fate(path: str) -> Fate:
    if {"", ".", ".."} & set(path.split("/")):
        return Fate.OUTSIDE
    if _among(path, _NEVER_RUN):
        return Fate.DROPPED
    if _among(path.removeprefix(f"{INCLUDE}/"), _RUNTIME_HEADERS) or _among(path, _TEMPLATES):
        return Fate.INSTALLED
    if _among(path, COMPILED):
        return Fate.COMPILED
    packaged = path.startswith(tuple(f"{package}/" for package in PACKAGES))
    return Fate.INSTALLED if packaged and not _among(path, _NOT_PACKAGED) else Fate.DROPPED


def paths_in_wheel(path: str) -> tuple[str, ...]:
    """Returns where an installed file is, counted from the folder that holds `torch`."""
    if not _among(path, _RUNTIME_HEADERS):
        return (path,)
    return (f"{INCLUDE}/{path}", path) if path == _READ_AS_TEXT else (f"{INCLUDE}/{path}",)


def listed(paths: Sequence[str], most: int = 20) -> str:
    return ", ".join(paths[:most]) + (f" and {len(paths) - most} more" if paths[most:] else "")


def _among(path: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(path, p) or fnmatchcase(path, f"{p}/*") for p in patterns)
