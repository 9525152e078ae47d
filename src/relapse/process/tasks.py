"""What travels between Relapse and a child: the tasks, and the answers to them.

The two ends may be different Pythons, so paths travel as strings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Literal, TypeVar

from relapse.model.entries import Entry
from relapse.model.failure import Failure
from relapse.model.machine import Machine

A = TypeVar("A")


class Task(Generic[A]):
    """The child imports `module`, and calls its `perform(task)`."""

    module: ClassVar[str]

    @property
    def exits_as_usual(self) -> bool:
        """Whether a new interpreter shuts down in full afterwards, which takes time."""
        return False


class ProgramTask(Task[A]):
    """This task runs a program, which may be a user's."""

    entry: Entry

    @property
    def outputs(self) -> tuple[str, ...]:
        """The files that the user has asked this task to write, outside its own folders."""
        return ()


@dataclass(frozen=True)
class Ending(Generic[A]):
    """How a child ended: with an answer, or with the `death` that took its place."""

    answer: A | None
    death: Failure | None
    output: str


@dataclass(frozen=True)
class Description:
    machine: Machine
    torch_folder: str
    env: Mapping[str, str]  # what gives later children the same GPU


@dataclass(frozen=True)
class Describe(Task[Description]):
    module = "relapse.process.child.describe"
    gpu_slot: int


@dataclass(frozen=True, kw_only=True)
class Job:
    """A task as the parent sees it. It never opens `task`, which may hold a case's values."""

    task: bytes
    env: Mapping[str, str] = field(default_factory=dict)
    spawn: bool = False
    standby: bool = False  # it may have a child that made its CUDA context beforehand
    limit: float | None = None
    deadline: float | None = None  # counted from the child's CLOCK mark


@dataclass(frozen=True, kw_only=True)
class Exit:
    """What the parent collected from a job's child."""

    status: int  # the exit status, or minus the signal
    stopped_by: Literal["limit", "deadline"] | None
    sent: bytes
    output: bytes


WARM_UP = "warm up"
TOOLCHAIN = "RELAPSE_TOOLCHAIN"  # the variable that names the folder of headers and probes

# A child sends the mark CLOCK when it first compiles, then ANSWER and a pickle.
CLOCK, ANSWER = b"C", b"\n"
