"""This module has the records of a run, which a child writes at once, so a crash loses none."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

from relapse.model.failure import Difference, Failure, Frame

R = TypeVar("R")
RESULT = "the result"  # the label of the call of a repro's own function
CHANGE = " (its change)"  # the last step of an item that is judged by what a call did to it
SHARED_STATE = "shared state"  # the role of what other threads or processes change too


def label_of(function: str, number: int, place: str = "") -> str:
    """Names a call of a compiled function or, with no function, a backward pass."""
    label = f"call {number} of {function}" if function else f"backward pass {number}"
    return f"{label} in {place}" if place else label


@dataclass(frozen=True, kw_only=True)
class Call:
    """This is a compiled call, a backward pass after one, or the call of a repro's own function."""

    # `watch` sees only the calls of graphs, and names each for the function that it came from.
    kind: Literal["call", "backward", "result", "graph"]
    label: str  # the same in every run: "call 2 of forward"
    function: str = ""
    place: str = ""  # the test, cell or process
    concurrent: bool = False  # on a thread or in a process that may take its work in any order
    raised: Failure | None = None
    seconds: float = 0.0
    at: float = 0.0  # when it ended, on the machine's monotonic clock

    graphs: int = 0  # how many the back end that was asked for made during it
    ran: tuple[str, ...] = ()  # the id of each such Graph that ran during it
    incomparable: str = ""  # why eager is no measure of it, as where an export's guard refuses it
    rejected_in_tracing: bool = False  # Dynamo met an exception, and raised or left it to eager
    modes: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # each mode that it changed
    generators: Mapping[str, int] = field(default_factory=dict)  # their states afterwards
    noisy: bool = False  # a disturbed run has drawn random numbers, or used half precision

    is_announced: bool = False  # a Begun was written for it
    compared: bool = False  # its values were compared or, in the eager run, recorded
    values: int = 0
    differences: tuple[Difference, ...] = ()  # those within tolerance too, unless they are tiny
    unread: tuple[str, ...] = ()  # results that could not be compared

    def blamed_for(self, failure: Failure) -> Failure:
        function = "backward" if self.kind == "backward" else self.function
        return replace(failure, call=self.label, function=function, place=self.place)

    @property
    def owner(self) -> str:
        """Returns the name of the function and its place, which must be compared at least once."""
        return " in ".join(filter(None, (self.function or "the backward pass", self.place)))


@dataclass(frozen=True, kw_only=True)
class Replayed:
    """This is one call of one graph, checked in lockstep."""

    graph: int  # its number among those that lockstep met in its process
    call: Call  # the call during which the graph ran
    values: int = 0
    skipped: str = ""  # why it could not be checked, if it could not
    without_float64: str = ""  # why it was judged more cheaply
    failure: Failure | None = None
    saved: tuple[str, ...] = ()  # the script that has the faulty graph, and any file beside it
    on_saving: str = ""  # what that script has, or why none was written


@dataclass(frozen=True)
class Tested:
    """This records that one of pytest's tests failed."""

    test: str
    failure: Failure


@dataclass(frozen=True)
class Stopped:
    """This records that Relapse ended the program, having seen enough."""


@dataclass(frozen=True)
class Compiled:
    """This records that the program handed something to the compiler."""

    options: Mapping[str, Any] | None  # its own for torch.compile; None for an export
    frame: Frame | None


@dataclass(frozen=True)
class Entered:
    """This records that what was compiled at this frame was called for the first time."""

    frame: Frame | None


@dataclass(frozen=True)
class Begun:
    """A call that is to be compared begins in a process whose death the program may overlook."""

    owner: str


@dataclass(frozen=True)
class Graph:
    """This records that a compiled graph is about to run for the first time."""

    id: str
    call: str  # the label of the call that is under way
    operators: int = 0


@dataclass(frozen=True)
class Unseen:
    """This records that the program has compiled code whose results Relapse cannot get at."""

    what: str  # "torch._inductor.compile (job.py:12)"
    why: str = "was compiled where Relapse cannot step in"


@dataclass(frozen=True)
class Suppressed:
    """This records an error that `suppress_errors` hid, as Dynamo left the function to eager."""

    function: str
    failure: Failure


@dataclass(frozen=True)
class StoppedShort:
    """This records that the program failed before a compiled call that it would have made."""

    where: str  # a sentence that names both lines


@dataclass(frozen=True)
class BrokenHook:
    """This torch lacks a private name that Relapse steps in by, so no failure is torch's."""

    reason: str


@dataclass(frozen=True)
class Emulated:
    """The run's GPU is emulated."""


@dataclass(frozen=True)
class Unemulated:
    """The emulated GPU did not do something that a real one would have."""

    what: str
    spoils_run: bool  # or else the run went on rightly, and only its passing proves less


@dataclass(frozen=True)
class Step:
    """This is a pass, decomposition or lowering that PyTorch's CompilerBisector can turn off."""

    subsystem: str
    name: str


@dataclass(frozen=True)
class Pattern:
    """This records that the latest step applied this pattern."""

    name: str


@dataclass(frozen=True)
class Undefined:
    """This records that a compiled call did something whose result PyTorch does not define."""

    what: str  # "ties in sort"


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Try:
    """This records that one more try begins in the same process."""


@dataclass(frozen=True)
class Trouble:
    """This records that Relapse's own work failed, so the run says nothing about torch."""

    reason: str


@dataclass(frozen=True, kw_only=True)
class End:
    """This records that the program's main process ran to its end."""

    failure: Failure | None = None
    lack: str = ""  # why a repro was not run: the build lacks a name that it uses
    compiler_is_on: bool = False  # this is asked only of a program that may rightly make no graph
    untrue: tuple[str, ...] = ()  # what its claims and preconditions say that does not hold
    sources: tuple[str, ...] = ()  # its own files that it imported


@dataclass(frozen=True)
class Trace:
    records: tuple[object, ...] = ()
    death: Failure | None = None  # a signal, an early exit or the time limit
    output: str = ""
    started_at: float = 0.0
    ended_at: float = 0.0

    def all(self, kind: type[R]) -> list[R]:
        return [record for record in self.records if isinstance(record, kind)]

    @cached_property
    def calls(self) -> dict[str, Call]:
        """Returns the calls by label. Of a call that was tried more than once, it has the last."""
        return {call.label: call for call in self.all(Call)}

    @property
    def end(self) -> End:
        return next(iter(self.all(End)), End())

    @property
    def failure(self) -> Failure | None:
        """Returns how the program itself ended."""
        return None if self.was_stopped else self.death or self.end.failure

    @property
    def was_stopped(self) -> bool:
        return bool(self.all(Stopped))

    @property
    def was_cut_short(self) -> bool:
        """Says whether the time limit ended the run."""
        return self.failure is not None and self.failure.kind == "timeout"

    @property
    def tries(self) -> int:
        return len(self.all(Try)) + 1

    @property
    def graphs(self) -> int:
        return sum(call.graphs for call in self.all(Call))

    @property
    def compile_options(self) -> list[Mapping[str, Any]]:
        return [one.options for one in self.all(Compiled) if one.options is not None]
