"""This module adds up what Dynamo did in one run: its graphs, graph breaks and recompiles."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import takewhile
from typing import Literal, NamedTuple

from relapse.model.failure import Frame
from relapse.model.text import counted
from relapse.model.trace import Trace, Try

_NAMES = ("graphs", "graph breaks", "recompiles", "functions given up on")


@dataclass(frozen=True)
class Counting:
    """This records that a process writes down what Dynamo does."""


@dataclass(frozen=True)
class Uncounted:
    """This records that a count would be wrong, as where torch has renamed something."""

    why: str


@dataclass(frozen=True)
class Setback:
    """This is one graph break or recompile, or one function that Dynamo gave up on."""

    kind: Literal["graph break", "recompile", "gave up"]
    stack: tuple[Frame, ...]  # the lines that Dynamo was tracing, outermost first
    frame: Frame  # the one among them that the user would look at
    reason: str  # torch's own, in one line

    def __str__(self) -> str:
        return f"{self.kind} at {self.frame}, in {self.frame.function}: {self.reason}"


@dataclass(frozen=True, kw_only=True)
class Traced:
    """This records that Dynamo traced one frame."""

    process: int
    owner: str = ""  # the compiled function that was being called, with its place
    graphs: int = 0
    setbacks: tuple[Setback, ...] = ()


@dataclass(frozen=True)
class Counts:
    """These are the totals of a run, over all of its processes."""

    graphs: int = 0
    graph_breaks: int = 0
    recompiles: int = 0
    gave_up: int = 0  # on so many functions

    def __str__(self) -> str:
        parts = [counted(self.graphs, "graph"), counted(self.graph_breaks, "graph break")]
        parts.append(counted(self.recompiles, "recompile"))
        ending = f"gave up on {counted(self.gave_up, 'function')}"
        return f"{', '.join(parts)}; Dynamo {ending if self.gave_up else 'never gave up'}"

    def changes_to(self, later: "Counts") -> list["CountChange"]:
        pairs = zip(_NAMES, astuple(self), astuple(later), strict=True)
        return [CountChange(name, old, new) for name, old, new in pairs if old != new]


class CountChange(NamedTuple):
    name: str  # "graph breaks"
    before: int
    after: int

    def __str__(self) -> str:
        return f"{self.name} {self.before:,} to {self.after:,}"


@dataclass(frozen=True)
class Tally:
    """This holds a run's counts and what lies behind them, or else why it has none."""

    counts: Counts | None
    setbacks: tuple[tuple[str, Setback], ...] = ()  # each with the function that was being called
    why_not: str = ""


def tally_of(trace: Trace) -> Tally:
    """Counts what the first try did, since a later one in the same process compiles again."""
    first = Trace(tuple(takewhile(lambda record: not isinstance(record, Try), trace.records)))
    for uncounted in first.all(Uncounted):
        return Tally(None, why_not=uncounted.why)
    if not first.all(Counting):
        return Tally(None, why_not="no compiled run got as far as torch")
    traced, setbacks = first.all(Traced), list[tuple[str, Setback]]()
    for process in dict.fromkeys(one.process for one in traced):
        setbacks += _distinct([one for one in traced if one.process == process])
    kinds = [setback.kind for _, setback in setbacks]
    counts = Counts(
        graphs=sum(one.graphs for one in traced),
        graph_breaks=kinds.count("graph break"),
        recompiles=kinds.count("recompile"),
        gave_up=kinds.count("gave up"),
    )
    return Tally(counts, tuple(setbacks))


def _distinct(traced: Sequence[Traced]) -> Iterator[tuple[str, Setback]]:
    """Yields one process's setbacks, with each graph break once for each way that leads to it.

    Dynamo meets a break again in each recompile, and in each function between the break and the
    compiled one. Those meetings have the end of a stack that has been seen.
    """
    seen: set[object] = set()
    for one in traced:
        for setback in one.setbacks:
            lines = tuple((frame.file, frame.line) for frame in setback.stack)
            if setback.kind == "recompile" or (setback.kind, lines) not in seen:
                yield one.owner, setback
            seen.update((setback.kind, lines[start:]) for start in range(len(lines)))
