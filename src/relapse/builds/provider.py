"""From the flags that name a build to an interpreter."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from relapse.model.errors import RelapseError
from relapse.model.machine import Build


@dataclass(frozen=True, kw_only=True)
class BuildSpec:
    """With nothing set, the current interpreter."""

    build: str | None = None  # a release, "nightly", "nightly:DATE" or a wheel file
    python: str | None = None
    variant: str | None = None
    packages: tuple[str, ...] = ()
    index: str | None = None

    def __post_init__(self) -> None:
        if self.build and self.python:
            raise RelapseError("--build and --python each name a build. Give one of them.")


@contextmanager
def provide(spec: BuildSpec) -> Iterator[Build]:
    """The build stays usable until the block ends. CannotTell if it exists and cannot be had."""
    if spec.build:
        raise RelapseError("--build is not available. Give --python.")
    if spec.python is None:
        yield Build()
        return
    found = shutil.which(spec.python)
    if found is None:
        raise RelapseError(
            f"{spec.python} is not a program. Give the path of a Python interpreter."
        )
    yield Build(Path(found).absolute(), spec.python)
