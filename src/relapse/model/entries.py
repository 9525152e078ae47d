"""This module has the ways into a program. Only `observe` tells them apart.

They travel to another Python, so their paths are strings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """This says what a program's runs may do to files, and what they read.

    Only the input is in a digest.
    """

    # Its writes are kept from the user's files. A case's need not be, since it makes none.
    is_guarded: bool = field(default=True, repr=False)
    # Under --in-place, this file lists what the command's runs have changed.
    written: str = field(default="", repr=False)
    input: str = ""  # the digest of the command's standard input, if its runs are to get that


OF_A_CASE = Surroundings(is_guarded=False)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """This says where a program is, and how it is started."""

    path: str = ""  # the file that holds the program, where there is one
    folder: str = ""  # where its own imports are
    arguments: tuple[str, ...] = ()  # its command line
    surroundings: Surroundings = Surroundings()


@dataclass(frozen=True, kw_only=True)
class Script(Entry):
    """This is a file that is run as `python FILE` would run it."""


@dataclass(frozen=True, kw_only=True)
class Repro(Entry):
    """This is a function that takes `compile` or `export`, and returns what to compare."""

    function: str = "run"
    keywords: Mapping[str, object] = field(default_factory=dict)
    eager_keywords: Mapping[str, object] = field(
        default_factory=dict
    )  # an eager run gets these too


@dataclass(frozen=True, kw_only=True)
class Module(Entry):
    """This is a module that is run as `python -m NAME` would run it."""

    name: str


@dataclass(frozen=True, kw_only=True)
class Notebook(Entry):
    cells: tuple[tuple[int, str], ...]  # those with code, each with its number among all cells
    ipython: str = field(repr=False)  # the folder from which Relapse itself imports IPython
