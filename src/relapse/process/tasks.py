"""This module has what travels between Relapse and a child: the tasks, and their answers.

The two ends may be different Pythons, so paths travel as strings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import ClassVar, Generic, Literal, TypeVar

from relapse.model.entries import Entry
from relapse.model.failure import Failure
from relapse.model.machine import Machine

A = TypeVar("A")


class Task(Generic[A]):
    """This is work for a child, which imports `module` and calls its `perform(task)`."""

    module: ClassVar[str]

    @property
    def exits_as_usual(self) -> bool:
        """Says whether a new interpreter shuts down in full afterwards, which takes time."""
        return False

    def on_channel(self, channel: int) -> "Task[A]":
        """Returns the task that the child performs, which may send marks on this descriptor."""
        return self


class ProgramTask(Task[A]):
    """This task runs a program, which may be a user's."""

    entry: Entry

    @property
    def outputs(self) -> tuple[str, ...]:
        """Returns the files that the user has asked this task to write, outside its own folders."""
        return ()


@dataclass(frozen=True)
class Ending(Generic[A]):
    """This says how a child ended: with an answer, or with the `death` that took its place."""

    answer: A | None
    death: Failure | None
    output: str


@dataclass(frozen=True)
class Description:
    machine: Machine
    torch_folder: str
    env: Mapping[str, str]  # what gives a case the same GPU


@dataclass(frozen=True)
class Describe(Task[Description]):
    module = "relapse.process.child.describe"
    gpu_slot: int


class Protection(Enum):
    """This says what becomes of a run's writes."""

    PRIVATE_VIEW = "they go to a copy of its own"
    REFUSAL = "they are refused"
    IN_PLACE = "they are made, and remembered"
    UNWATCHED = "they are made, and looked for afterwards"


@dataclass(frozen=True, kw_only=True)
class Access:
    """This says what a run may do to which files. No path in it goes through a link."""

    protection: Protection
    layers: str  # an empty folder that is this run's alone, for what it writes in a view
    passing: tuple[str, ...]  # the folders in which it writes for real
    own: tuple[str, ...]  # the program's folders, which are protected even inside one of those
    likely: tuple[str, ...]  # other folders in which it may well write
    outputs: tuple[str, ...]  # the files that it writes for real
    written: str  # the journal of what runs in place have changed


@dataclass(frozen=True)
class Incident:
    """This says why a run's use of files makes it worthless. The detail is a path, or an error."""

    kind: Literal["unavailable", "refused", "met", "broke"]
    detail: str


@dataclass(frozen=True, kw_only=True)
class Job:
    """This is a task as the parent sees it.

    The parent never opens `task`, which may hold a case's values.
    """

    task: bytes
    env: Mapping[str, str] = field(default_factory=dict)
    access: Access | None = None  # with None, it may write anywhere
    input: str = ""  # the path of its standard input
    spawn: bool = False
    standby: bool = False  # it may have a child that made its CUDA context beforehand
    limit: float | None = None
    deadline: float | None = None  # counted from the child's CLOCK mark


@dataclass(frozen=True, kw_only=True)
class Exit:
    """This is what the parent collected from a job's child."""

    status: int  # the exit status, or minus the signal
    stopped_by: Literal["limit", "deadline"] | None
    sent: bytes
    output: bytes
    incident: Incident | None = None


WARM_UP = "warm up"
PRELOADED = "RELAPSE_PRELOADED"  # the variable that names more modules for the warm-up to import
TOOLCHAIN = "RELAPSE_TOOLCHAIN"  # the variable that names the folder of headers and probes

# A child sends the mark CLOCK when it first compiles, then ANSWER and a pickle.
CLOCK, ANSWER = b"C", b"\n"
