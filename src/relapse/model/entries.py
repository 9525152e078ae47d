"""The ways into a program. Only `execution` tells them apart.

They travel to another Python, so their paths are strings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Entry:
    path: str = ""  # of the file that holds the program, where there is one
    folder: str = ""  # where its own imports are
    arguments: tuple[str, ...] = ()  # its command line


@dataclass(frozen=True, kw_only=True)
class Script(Entry):
    """As `python FILE` runs it."""


@dataclass(frozen=True, kw_only=True)
class Repro(Entry):
    """A function that is handed `compile` or `export`, and returns what is worth comparing."""

    function: str = "run"
    keywords: Mapping[str, object] = field(default_factory=dict)
    eager_keywords: Mapping[str, object] = field(default_factory=dict)  # for an eager run, besides


@dataclass(frozen=True, kw_only=True)
class Module(Entry):
    """As `python -m NAME` runs it."""

    name: str


@dataclass(frozen=True, kw_only=True)
class Notebook(Entry):
    cells: tuple[tuple[int, str], ...]  # those with code, each with its number among all cells
    ipython: str = field(repr=False)  # the folder from which Relapse itself imports IPython
