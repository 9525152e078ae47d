"""Record each compiled call of a script, and each backward pass that follows one."""

import collections
import math
import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from relapse.execution.child import compiler, disturbance, exceptions, snapshot
from relapse.execution.child.compare import gaps
from relapse.execution.child.interception import Interception
from relapse.execution.child.reach import state_of
from relapse.execution.child.snapshot import Leaf
from relapse.execution.tasks import Difference, RunScript, ScriptAnswer
from relapse.model.failure import Failure

MAX_BYTES = 2**30
Found = dict[str, dict[str, Any]]  # by role, then by path


@dataclass
class Event:
    raised: Failure | None = None
    leaves: dict[str, Leaf] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)  # output, input, state or gradient
    streams: dict[str, int] = field(default_factory=dict)  # the random generators afterwards


class Recorder:
    def __init__(self, task: RunScript) -> None:
        self._task = task
        self._events: dict[str, Event] = {}
        recorded = Path(task.record).exists()
        self._eager: dict[str, Event] = snapshot.load(task.record) if recorded else {}
        self._counts: collections.Counter[str] = collections.Counter()
        self._camera = snapshot.Camera()
        self._trained: dict[int, tuple[str, weakref.ref[torch.Tensor]]] = {}
        self._notes: dict[str, None] = {}
        self._shaker = disturbance.Shaker(task.disturbance)
        self._interception = Interception(task, self._call, self._backward)

    def _call(self, name: str, model: Any, run: Callable[[], Any], args: Any, kwargs: Any) -> Any:
        def look(returned: Any) -> Found:
            return {
                "input": {
                    **dict(snapshot.walk("args", args)),
                    **dict(snapshot.walk("kwargs", kwargs)),
                },
                "state": dict(state_of(model)),
                "output": dict(_with_tangents(snapshot.walk("output", returned))),
            }

        if threading.current_thread() is not threading.main_thread():
            self._notes["calls on other threads were watched for exceptions alone"] = None
            return self._attempt(f"a call of {name} on another thread", run)
        self._counts[name] += 1
        return self._record(f"call {self._counts[name]} of {name}", run, look)

    def _backward(self, run: Callable[[], Any]) -> Any:
        def look(returned: Any) -> Found:
            return {"gradient": dict(snapshot.walk("grads", returned)) | self._gradients()}

        if not self._counts or threading.current_thread() is not threading.main_thread():
            return run()
        self._counts["backward pass"] += 1
        return self._record(f"backward pass {self._counts['backward pass']}", run, look)

    def _attempt(self, label: str, run: Callable[[], Any]) -> Any:
        try:
            return run()
        except Exception as error:
            self._events[label] = Event(raised=exceptions.describe(error))
            raise

    def _record(self, label: str, run: Callable[[], Any], look: Callable[[Any], Found]) -> Any:
        if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            return self._attempt(label, run)
        with self._shaker.shaking(label):
            returned = self._attempt(label, run)
        event = self._events[label] = Event(streams=disturbance.fingerprints())
        if self._camera.bytes > MAX_BYTES:
            self._notes[f"values beyond the first {MAX_BYTES >> 30} GiB were not compared"] = None
            return returned
        found = look(returned)
        for role in found.keys() & {"input", "state"}:
            self._follow(found[role])
        if "input" in found:  # the call may have run a backward pass itself
            found["gradient"] = {k: v for k, v in self._gradients().items() if v is not None}
        event.roles = {path: role for role, values in found.items() for path in values}
        event.leaves = self._camera.snapshot({k: v for f in found.values() for k, v in f.items()})
        return returned

    def _follow(self, values: dict[str, Any]) -> None:
        """Remember the tensors that a later backward pass would leave a gradient in."""
        for path, value in values.items():
            if issubclass(type(value), torch.Tensor) and value.requires_grad:
                for leaf in _leaves_behind(value):
                    known = self._trained.get(id(leaf))
                    if known is None or known[1]() is not leaf:
                        name = path if leaf is value else f"(a source of {path})"
                        self._trained.pop(id(leaf), None)
                        self._trained[id(leaf)] = f"{name}.grad", weakref.ref(leaf)

    def _gradients(self) -> dict[str, Any]:
        """Of tensors that share a name, the one most recently met."""
        self._trained = {key: kept for key, kept in self._trained.items() if kept[1]() is not None}
        alive = ((path, reference()) for path, reference in self._trained.values())
        return {
            path: tensor.grad for path, tensor in alive if tensor is not None and tensor.is_leaf
        }

    def settle(self) -> Exception | None:
        """Wait for the GPU, whose errors come late."""
        try:
            if torch.cuda.is_initialized():
                torch.cuda.synchronize()
        except RuntimeError as error:
            return error
        return None

    def answer(self, failure: Failure | None) -> ScriptAnswer:
        task = self._task
        self._shaker.stop()
        torch.set_default_device(None)
        differences: list[Difference] = []
        drift: dict[str, str] = {}
        if self.settle():  # nothing can be read from a GPU that has faulted
            self._events = {k: Event(raised=event.raised) for k, event in self._events.items()}
        if task.compiled or task.disturbance:
            eager = self._eager
            # A crash can leave torch unusable, and it is the better evidence anyway.
            raising = {label: event for label, event in self._events.items() if event.raised}
            for events in (raising, self._events):
                differences = differences or [
                    difference
                    for label, event in events.items()
                    for difference in self._compare(label, eager.get(label), event)
                ]
            for label in (label for label in self._events if label in eager):
                for stream, state in self._events[label].streams.items():
                    if eager[label].streams.get(stream, state) != state:
                        drift.setdefault(stream, label)
        else:
            snapshot.save(self._events, task.record)
        if self._camera.cropped:
            self._notes[
                f"tensors over {snapshot.MAX_ELEMENTS} values were compared at their ends"
            ] = None
        return ScriptAnswer(
            failure=failure,
            differences=tuple(differences),
            events=tuple(self._events),
            graphs=self._interception.graphs,
            fell_back=bool(self._counts) and compiler.fell_back(),
            drift=tuple(drift.items()),
            random=self._shaker.drew,
            coarse=self._shaker.coarse,
            notes=tuple(self._notes),
        )

    def _compare(self, label: str, eager: Event | None, event: Event) -> Iterator[Difference]:
        if event.raised:
            on_thread = eager is None and label.endswith("thread")
            if on_thread or (eager and not eager.raised):
                yield Difference(label, "", math.inf, event.raised)
        elif eager and eager.raised:
            detail = f"{label}: eager raises {eager.raised}; compiled returns"
            yield Difference(label, "", math.inf, Failure("mismatch", "raises", detail, "output"))
        elif eager:
            found = gaps(eager.leaves, event.leaves, self._task.comparison)
            for path, aspect, distance, detail in sorted(
                found, key=lambda gap: eager.roles[gap.path] != "output"
            ):
                role = eager.roles[path]
                if role == "gradient" and all(
                    map(_is_nil, (eager.leaves[path], event.leaves[path]))
                ):
                    continue
                failure = Failure("mismatch", aspect, f"{label}, {path}: {detail}", role)
                yield Difference(label, path, distance, failure)


def _is_nil(gradient: Leaf) -> bool:
    """Where eager leaves a gradient as None, a compiled backward may fill it with zeros."""
    value = gradient.value
    return value is None or (isinstance(value, torch.Tensor) and not value.any())


def _with_tangents(found: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    forward_ad = torch.autograd.forward_ad
    for path, value in found:
        yield path, value
        if forward_ad._current_level >= 0 and type(value) is torch.Tensor:
            yield f"the tangent of {path}", forward_ad.unpack_dual(value).tangent


def _leaves_behind(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    """The tensor, if it is a leaf; else the leaves a few eager operations before it."""
    if tensor.is_leaf:
        yield tensor
        return
    queue = [tensor.grad_fn]
    for node in queue:
        if hasattr(node, "variable"):
            yield node.variable
        elif len(queue) < 4 and len(following := getattr(node, "next_functions", ())) == 1:
            queue += (earlier for earlier, _ in following)
