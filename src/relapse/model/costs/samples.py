"""This module says what one run cost, from the records of the meter."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median
from typing import TypeVar

from relapse.model.costs.counts import tally_of
from relapse.model.costs.limits import Cost
from relapse.model.text import counted
from relapse.model.trace import BrokenHook, Trace, Unseen

T = TypeVar("T")

OUTSIDE = "outside the compiled calls"
WARM_UP = 3  # calls, counting from one that compiles. CUDA graphs replay from the third on.
LEAST_TIMED = 5  # calls of a function
_LEAST_HOST_LEAK = 2**20  # bytes in all; Python's own heap creeps by less


@dataclass(frozen=True)
class Compiling:
    """This records one stretch of the compiler's work."""

    owner: str
    seconds: float
    pace: float = 0.0  # as a sample's


@dataclass(frozen=True)
class Generated:
    """This records that Inductor generated the code of one graph."""

    owner: str
    kernels: int  # with the calls that it leaves to a library


@dataclass(frozen=True, kw_only=True)
class Timed:
    """This records how long a call took, and how far it is from the latest one that compiled."""

    owner: str
    seconds: float
    pace: float = 0.0  # as a sample's
    is_warm: bool
    shapes: int = 0  # a hash of those of its inputs


@dataclass(frozen=True, kw_only=True)
class Held:
    """This records a process's memory at the end of a call, or of the stretch between two."""

    process: int
    owner: str
    on_device: bool
    peak: int  # bytes, during that stretch
    held: int
    is_warm: bool = False


@dataclass(frozen=True)
class Unmeasured:
    """This records that the figure would be wrong."""

    why: str


@dataclass(frozen=True)
class CostSample:
    """This is one cost of one run, or else why it has none."""

    total: float = 0.0
    parts: Mapping[str, float] = field(default_factory=dict)  # by compiled function
    why_not: str = ""
    notes: tuple[str, ...] = ()
    on_device: bool = False
    leak: float = 0.0  # the bytes by which memory grows with each call
    pace: float = 0.0  # the seconds that a fixed piece of work took meanwhile, if that is known


def sample_of(cost: Cost, trace: Trace, *, compiled: bool = True) -> CostSample:
    if why := _why_spoilt(trace, compiled):
        return CostSample(why_not=why)
    readers: dict[Cost, Callable[[Trace], CostSample]] = {
        Cost.GRAPH_BREAKS: lambda trace: _setbacks(trace, "graph break"),
        Cost.RECOMPILES: lambda trace: _setbacks(trace, "recompile"),
        Cost.KERNELS: _kernels,
        Cost.COMPILE_TIME: _compile_time,
        Cost.RUN_TIME: _run_time,
        Cost.MEMORY: _memory,
    }
    sample = readers[cost](trace)
    unseen = (f"{one.what} {one.why}, so the figure may lack it" for one in trace.all(Unseen))
    return replace(sample, notes=tuple(dict.fromkeys((*sample.notes, *unseen))))


def _why_spoilt(trace: Trace, compiled: bool) -> str:
    for hook in trace.all(BrokenHook):
        return hook.reason
    if trace.was_cut_short:
        return "it outlasted the time limit. Raise --timeout, or end the job early with --calls"
    if failure := trace.failure:
        return failure.machine_fault if failure.blames_machine else f"it fails with {failure}"
    for unmeasured in trace.all(Unmeasured):
        return unmeasured.why
    if compiled and not trace.all(Compiling):
        return "it compiled nothing. Call the function that torch.compile returns"
    return ""


def _sum(amounts: Iterable[tuple[str, float]]) -> CostSample:
    parts: dict[str, float] = defaultdict(float)
    for owner, amount in amounts:
        parts[owner] += amount
    return CostSample(sum(parts.values()), dict(parts))


def _grouped(items: Iterable[T], key: Callable[[T], object]) -> list[list[T]]:
    groups: dict[object, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _setbacks(trace: Trace, kind: str) -> CostSample:
    tally = tally_of(trace)
    if tally.counts is None:
        return CostSample(why_not=tally.why_not)
    return _sum((owner, 1) for owner, setback in tally.setbacks if setback.kind == kind)


def _kernels(trace: Trace) -> CostSample:
    if generated := trace.all(Generated):
        return _sum((one.owner, one.kernels) for one in generated)
    return CostSample(why_not="Inductor generated no code for it. Compile it with that back end")


def _compile_time(trace: Trace) -> CostSample:
    stretches = trace.all(Compiling)
    sample = _sum((one.owner, one.seconds) for one in stretches)
    work = sum(map(_work, stretches)) if all(one.pace for one in stretches) else 0.0
    return replace(sample, pace=sample.total / work if work else 0.0)


def _work(timed: Timed | Compiling) -> float:
    """Returns a time as a multiple of the fixed piece of work."""
    return timed.seconds / timed.pace


def _run_time(trace: Trace) -> CostSample:
    """Adds up one steady call of each function that has enough of them."""
    timed = trace.all(Timed)
    made, warm = Counter(call.owner for call in timed), [call for call in timed if call.is_warm]
    functions = [own for own in _grouped(warm, lambda c: c.owner) if len(own) >= LEAST_TIMED]
    sample = _sum((own[0].owner, _steady(own, lambda call: call.seconds)) for own in functions)
    short = [f"{o} ({counted(n, 'call')})" for o, n in made.most_common() if o not in sample.parts]
    if not functions:
        return CostSample(
            why_not=f"it is too short to time: {short[0] if short else 'it'} reaches no steady "
            f"state. Call it in a loop, at least {WARM_UP + LEAST_TIMED} times with no recompile"
        )
    note = f"too few steady calls to be timed, and so left out: {', '.join(short[:5])}"
    work = sum(_steady(own, _work) for own in functions) if all(c.pace for c in warm) else 0.0
    return replace(
        sample, notes=(note,) if short else (), pace=sample.total / work if work else 0.0
    )


def _steady(calls: Sequence[Timed], amount: Callable[[Timed], float]) -> float:
    """Takes the median for each shape of input, so that a large one is not taken for noise."""
    alike = _grouped(calls, lambda call: call.shapes)
    return sum(len(own) * median(map(amount, own)) for own in alike) / len(calls)


def _memory(trace: Trace) -> CostSample:
    """Adds up the peak of each process. The host's counts only if no device holds anything."""
    on_device = any(one.on_device and one.peak for one in trace.all(Held))
    readings = [one for one in trace.all(Held) if one.on_device == on_device]
    if not readings:
        return CostSample(why_not="it made no compiled call. Call what torch.compile returns")
    processes = _grouped(readings, lambda one: one.process)
    functions = _grouped(readings, lambda one: one.owner)
    return CostSample(
        total=sum(max(one.peak for one in own) for own in processes),
        parts={own[0].owner: max(one.peak for one in own) for own in functions},
        on_device=on_device,
        leak=sum(_leak(own, 0 if on_device else _LEAST_HOST_LEAK) for own in processes),
    )


def _leak(readings: Sequence[Held], least: float) -> float:
    """Returns the growth for each call of the function that is called most, if it never stops."""
    functions = _grouped((one for one in readings if one.is_warm), lambda one: one.owner)
    held = [one.held for one in max(functions, key=len, default=[])]
    if len(held) < 4:
        return 0.0
    size = len(held) // 4
    floors = [min(held[at * size : (at + 1) * size]) for at in range(4)]
    keeps_growing = all(later - earlier > least / 3 for earlier, later in pairwise(floors))
    return (floors[-1] - floors[0]) / (3 * size) if keeps_growing else 0.0
