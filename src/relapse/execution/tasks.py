"""What travels between Relapse and a child: the tasks, and the answers to them.

The two ends may be different Pythons, so paths travel as strings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Literal, TypeVar

from relapse.model.claims import Claim
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.signatures import Raises

A = TypeVar("A")
# Each random stream that a compiled run left unlike eager's, with the event after which it was so.
Drift = tuple[tuple[str, str], ...]


class Task(Generic[A]):
    """The child calls `perform(task)` in the module `relapse.execution.child.<entry>`."""

    entry: ClassVar[str]


@dataclass(frozen=True)
class Ending(Generic[A]):
    """How a child ended: with an answer, or with the `death` that took its place."""

    answer: A | None
    death: Failure | None
    output: str
    tries: int = 0  # begun before its death


@dataclass(frozen=True)
class Description:
    machine: Machine
    torch_folder: str
    env: Mapping[str, str]  # what gives later children the same GPU


@dataclass(frozen=True)
class Describe(Task[Description]):
    entry = "describe"
    gpu_slot: int


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """With no tolerance given, each dtype has its own, scaled to the values compared."""

    rtol: float | None = None
    atol: float | None = None
    strides: bool = False
    aliasing: bool = True


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """Changes to how a program is compiled, made without editing it."""

    compile: Mapping[str, object] = field(default_factory=dict)  # options of torch.compile
    config: Mapping[str, object] = field(default_factory=dict)  # by "torch._inductor.config.x"


@dataclass(frozen=True, kw_only=True)
class ReproAnswer:
    failure: Failure | None = None
    unproven: str = ""  # why a pass does not count
    unmet: str = ""  # a precondition
    tries: int = 1


@dataclass(frozen=True, kw_only=True)
class RunRepro(Task[ReproAnswer]):
    """An eager run writes `record`; a compiled run compares itself with it."""

    entry = "repro"
    path: str
    function: str
    device: str
    arguments: Mapping[str, object]
    record: str
    compiled: bool = False
    tries: int = 1
    comparison: Comparison = Comparison()
    tuning: Tuning = Tuning()
    eager_raises: Raises | None = None
    must_raise: bool = False  # a control's eager run may return instead
    accepts: tuple[Raises, ...] = ()
    claims: tuple[Claim, ...] = ()
    preconditions: tuple[Claim, ...] = ()
    graphless: bool = False


@dataclass(frozen=True)
class Difference:
    """One value that is not as it was in the eager run."""

    event: str  # "call 2 of forward"
    path: str  # "output[1]"
    distance: float  # in tolerances, so that 1 is the limit; infinite where there is no scale
    failure: Failure


@dataclass(frozen=True, kw_only=True)
class Disturbance:
    """How an eager run is shaken, to learn which of its values mean anything."""

    kind: Literal["chance", "rounding"]
    seed: int
    drift: Drift = ()


@dataclass(frozen=True, kw_only=True)
class ScriptAnswer:
    failure: Failure | None = None  # how the script itself ended
    differences: tuple[Difference, ...] = ()
    events: tuple[str, ...] = ()
    graphs: int = 0
    fell_back: bool = False  # tracing raised, and Dynamo left the function to eager
    drift: Drift = ()
    random: bool = False  # a disturbed run drew random numbers in a compiled call
    coarse: bool = False  # a disturbed run computed in less than single precision
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RunScript(Task[ScriptAnswer]):
    """A plain eager run writes `record`; a compiled or disturbed run compares itself with it."""

    entry = "script"
    path: str
    arguments: tuple[str, ...] = ()
    folder: str  # goes first on sys.path, as the script's own folder would
    record: str
    compiled: bool = False
    disturbance: Disturbance | None = None
    comparison: Comparison = Comparison()
    tuning: Tuning = Tuning()


@dataclass(frozen=True, kw_only=True)
class Job:
    """A task as the parent sees it. It never opens `task`, which may hold a case's values."""

    task: bytes
    env: Mapping[str, str]
    spawn: bool
    standby: bool  # it may have a child that made its CUDA context beforehand
    limit: float | None
    deadline: float | None  # counted from the child's CLOCK mark


@dataclass(frozen=True, kw_only=True)
class Remains:
    """What the parent collected from a job."""

    status: int  # the exit status, or minus the signal
    stopped_by: Literal["limit", "deadline"] | None
    sent: bytes
    output: bytes


WARM_UP = "warm up"
TOOLCHAIN = "RELAPSE_TOOLCHAIN"  # the variable that names the folder of headers and probes

# A child sends the marks CLOCK (at most once) and TRY (one for each try), then ANSWER and a pickle.
CLOCK, TRY, ANSWER = b"C", b"T", b"\n"
