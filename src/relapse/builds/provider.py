"""This module turns the flags that name a build into an interpreter."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from relapse.builds import stable, web, wheels
from relapse.builds.environments import environment
from relapse.builds.nightlies import NightlyIndex, parse_day
from relapse.builds.source import Source
from relapse.builds.uv import Unsatisfiable
from relapse.model.errors import RelapseError
from relapse.model.machine import Build

_FLAVOUR = r"[a-z0-9]+(?:\.[a-z0-9]+)*"


@dataclass(frozen=True, kw_only=True)
class BuildSpec:
    """This names a build as the flags do. With nothing set, it names the current interpreter."""

    build: str | None = None  # a release, "nightly", "nightly:DATE" or a wheel file
    python: str | None = None
    flavour: str | None = None
    packages: tuple[str, ...] = ()
    index: str | None = None

    def __post_init__(self) -> None:
        if self.build and self.python:
            raise RelapseError("--build and --python each name a build. Give one of them.")
        if self.flavour is not None and not re.fullmatch(_FLAVOUR, self.flavour):
            raise RelapseError(f"{self.flavour!r} is no flavour. Write one like cpu or cu130.")
        if self.index is not None and not (web.is_remote(self.index) and self.index.isprintable()):
            raise RelapseError(
                f"--index takes an http or https address, not {self.index!r}. For wheels on "
                "disk, use --build FILE.whl or --wheels DIR."
            )
        for package in self.packages:
            if not re.fullmatch(r"[\w./].*", package):
                raise RelapseError(f"--with takes a package, like scipy==1.16, not {package!r}.")

    def as_flags(self) -> list[str]:
        """Returns the flags that name this build, without any password."""
        flags = (
            ("--python", self.python),
            ("--build", self.build),
            ("--flavour", self.flavour),
            *(("--with", package) for package in self.packages),
            ("--index", self.index and web.without_password(self.index)),
        )
        return [f"{flag}={value}" for flag, value in flags if value]


@contextmanager
def provide(spec: BuildSpec) -> Iterator[Build]:
    """Yields the build, which stays usable until the block ends.

    Raises CannotTell if it exists and cannot be had.
    """
    if spec.build:
        with _installed(spec.build, spec) as build:
            yield build
        return
    if spec.flavour or spec.packages or spec.index:
        raise RelapseError(
            "--flavour, --with and --index go with --build: Relapse installs nothing into your "
            "own environments. Add --build, or leave them out."
        )
    if spec.python is None:
        yield Build()
        return
    found = shutil.which(spec.python)
    if found is None:
        raise RelapseError(
            f"{spec.python} is not a program. Give the path of a Python interpreter."
        )
    yield Build(Path(found).absolute(), spec.python)


@contextmanager
def _installed(name: str, spec: BuildSpec) -> Iterator[Build]:
    source = _locate(name, spec)
    try:
        with environment(source, spec.packages) as build:
            yield build
    except Unsatisfiable:
        if source.wheel is None:  # a release that does not exist is wrong usage, which this says
            release, _, flavour = source.version.partition("+")
            stable.releases(release, flavour or None, spec.index)
        raise


def _locate(name: str, spec: BuildSpec) -> Source:
    if name.endswith(".whl"):
        return wheels.from_file(Path(name), spec.index)
    if name == "nightly":
        return NightlyIndex(spec.flavour, spec.index, spec.packages).newest()
    if name.startswith("nightly:"):
        day = parse_day(name.removeprefix("nightly:"))
        return NightlyIndex(spec.flavour, spec.index, spec.packages).on(day)
    if version := re.fullmatch(rf"(v?[\d.]+)(?:\.dev(\d+))?(?:\+({_FLAVOUR}))?", name):
        base, dev, flavour = version[1], version[2], spec.flavour or version[3]
        if dev:
            day = parse_day(dev)
            return NightlyIndex(flavour, spec.index, spec.packages).on(day, base)
        return stable.source(base, flavour, spec.index)
    raise RelapseError(
        f"{name!r} names no build. Write a release like 2.13.0, nightly, nightly:2026-04-25, or "
        "the path of a wheel."
    )
