"""What travels between Relapse and a child: the tasks, and the answers to them.

The two ends may be different Pythons, so paths travel as strings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Literal, TypeVar

from relapse.model.claims import Claim
from relapse.model.entries import Entry
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.settings import Comparison, Settings

A = TypeVar("A")


class Task(Generic[A]):
    """The child calls `perform(task)` in the module `relapse.execution.child.<module>`."""

    module: ClassVar[str]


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
    module = "describe"
    gpu_slot: int


@dataclass(frozen=True)
class Canary(Task[str]):
    """Is the compiler at work? The answer says what is amiss, and is empty if nothing is."""

    module = "canary"


@dataclass(frozen=True)
class RunPlainly(Task[Failure | None]):
    """Run a program as `python` would: nothing is seeded, intercepted or recorded."""

    module = "entries"
    entry: Entry


@dataclass(frozen=True, kw_only=True)
class Disturbance:
    """How an eager run is shaken, to learn which of its values mean anything."""

    seed: int
    rounding: bool = True  # move the last bits of every inexact result
    redraw: bool = True  # give compiled calls other random numbers
    # Each generator that the compiled run left unlike eager's, with the call after which it was so.
    drift: tuple[tuple[str, str], ...] = ()
    delays: tuple[tuple[str, float], ...] = ()  # the seconds to add to these calls
    vetted: bool = False  # each operator with an undefined result is written down


@dataclass(frozen=True, kw_only=True)
class Lockstep:
    """Which calls of each graph are replayed, and what is done about a fault."""

    first: int = 4  # calls; then the 8th, the 16th and so on
    share: float = 0.25  # of the time, beyond which those later ones are passed over
    labels: tuple[str, ...] = ()  # calls that are replayed in any case
    backward: bool = True
    custom_ops: bool = True  # may be run once more
    memory: int = 0  # the bytes that a replay may take; by default, half of what is free
    locate: bool = True
    save_repro: str = ""


@dataclass(frozen=True, kw_only=True)
class Observe(Task[None]):
    """Run a program, and write what it does to `journal`.

    A plain eager run leaves its values in the folder `record`. Any other compares its own.
    """

    module = "observing"
    observer: ClassVar[str] = "observer"  # the child's module that has the Observer
    entry: Entry
    record: str
    journal: str = ""
    compiled: bool = False
    disturbance: Disturbance | None = None
    lockstep: Lockstep | None = None
    settings: Settings = Settings()
    comparison: Comparison = Comparison()
    statements: tuple[Claim, ...] = ()
    graphless: bool = False
    tries: int = 1
    calls: int | None = None  # after so many compiled calls, the program is stopped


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
