"""This is what a hunt asks a child to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from relapse.process.tasks import Task
from relapse.workflows.hunt.blocks import ModelBlock
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.mixtures import Fragment, Mixture


@dataclass(frozen=True)
class ListOperators(Task[list[str]]):
    """Lists calls of each public operator of the build, with holes for its arguments."""

    module = "relapse.workflows.hunt.in_child.schemas"


@dataclass(frozen=True)
class Compose(Task[list[Mixture]]):
    """Makes mixtures. Each line is run as it is chosen, and stays only if eager accepts it."""

    module = "relapse.workflows.hunt.in_child.composing"
    weights: Mapping[Fragment, float]
    count: int
    seed: int
    device: str
    patterns: Sequence[Sequence[str]] = ()  # the roles of a mixture's lines; without any, at random


@dataclass(frozen=True)
class Sweep(Task[list[Mixture]]):
    """Makes one mixture of many calls of one operator, or none if eager accepts no call."""

    module = "relapse.workflows.hunt.in_child.sweeping"
    forms: Sequence[Fragment]
    backward: bool
    seed: int
    device: str


@dataclass(frozen=True)
class Screen(Task[list[HuntEnding]]):
    """Compares each mixture with eager, in one process and with one run of the C++ compiler."""

    module = "relapse.workflows.hunt.in_child.screening"
    mixtures: Sequence[Mixture]
    journal: str  # gets a `Trying` before each, in case that one kills the process


@dataclass(frozen=True)
class Trying:
    """Says which mixture of a `Screen` is about to run."""

    index: int


@dataclass(frozen=True)
class ListArchitectures(Task[list[str]]):
    """Lists the architectures of the libraries that the build has, each as `library:name`."""

    module = "relapse.workflows.hunt.in_child.architectures"


@dataclass(frozen=True)
class FindBlock(Task[ModelBlock | None]):
    """Finds a block of an architecture that is small and runs in eager, if it has one."""

    module = "relapse.workflows.hunt.in_child.architectures"
    architecture: str
    seed: int
