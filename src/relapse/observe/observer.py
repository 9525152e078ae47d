"""This module observes each compiled call of a program, and each backward pass that follows one."""

import collections
import functools
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import torch

from relapse.model.failure import Failure, Item
from relapse.model.trace import (
    SHARED_STATE,
    Begun,
    Call,
    Note,
    Replayed,
    Stopped,
    Trouble,
    label_of,
)
from relapse.observe import exceptions, whereabouts
from relapse.observe.costs.counting import FrameCounter
from relapse.observe.enter.repeating import Repeater
from relapse.observe.intercept import compiler
from relapse.observe.intercept.exporting import Exporting
from relapse.observe.intercept.interception import Interception
from relapse.observe.intercept.other_entries import notice_other_entries
from relapse.observe.intercept.tracing import Tracing
from relapse.observe.noise import generators
from relapse.observe.noise.disturbance import Disturber
from relapse.observe.recorder import Recorder, Seen
from relapse.observe.sampling import Detail, kind_of
from relapse.observe.session import Session
from relapse.observe.values import snapshot
from relapse.observe.values.earlier import EarlierOutputs
from relapse.observe.values.gradients import Gradients
from relapse.observe.values.state import global_modes, state_of
from relapse.observe.values.walking import NAMED_ITEMS, NamedValues, Outline, walk
from relapse.process.child import worker
from relapse.process.tasks import CLOCK

_MOST_TESTS = 20  # whose faults are located, which takes a compile each
_MOST_WRITTEN = 50_000  # calls of one function in the journal; after that, one in a thousand

ValuesByRole = dict[str, dict[Item, Any]]  # by role


class Reading(NamedTuple):
    """These find a call's values. Each takes the most objects to read of one container."""

    after: Callable[[Any, int], ValuesByRole]  # it first takes what the call returned
    before: Callable[[int], ValuesByRole] = lambda most: {}
    kind: Callable[[], Hashable] = lambda: None  # as `Sampling` takes it


class Observer:
    """This numbers each call of a program, copies its values, and hands them to the recorder."""

    def __init__(self, session: Session, repeater: Repeater) -> None:
        self.task = task = session.task
        self.write = session.write
        self.compiler = compiler.Compiler(task.settings) if task.compiled else None
        self.interception = Interception(self.compiler, self._call, self._backward, self.write)
        self.recorder = Recorder(session)
        self.watching = True
        self._session, self._repeater = session, repeater
        self._tracing = Tracing(self.interception, self._start_the_deadline)
        self._disturber = task.disturbance and Disturber(task.disturbance, self.write)
        self._counts: collections.Counter[tuple[str, str]] = collections.Counter()
        self._gradients, self._earlier = Gradients(), EarlierOutputs()
        self._of_back_end: set[Item] = set()  # the state that the program's own back end changes
        self._threads: set[str] = set()  # that have made a compiled call
        self._faulty_tests: set[str] = set()
        self._lock = threading.RLock()
        self._graphs = 0  # how many graphs had been made when the latest call ended
        self._current = threading.local()
        checker = None
        if self.compiler:
            self.compiler.around_own_backend = self._noting_changes
        if task.lockstep and self.compiler:
            from relapse.observe.lockstep.graphs import Checker

            checker = Checker(task.lockstep, task.comparison, self._under_way, self._replayed)
            self.compiler.on_graph = checker.in_place_of
        self.exporting = Exporting(self.interception, self._tracing, checker)
        notice_other_entries(self.write, lambda: self.interception.is_busy)
        if self.compiler and not task.lockstep:
            FrameCounter(self.interception)
        os.register_at_fork(after_in_child=self._forked)

    def flush(self) -> None:
        with self._own_work():
            self.recorder.flush()

    def _forked(self) -> None:
        self._lock, self.recorder.waiting = threading.RLock(), []

    def _start_the_deadline(self) -> None:
        if self._session.is_main:
            worker.send(self.task.channel, CLOCK)

    def _under_way(self) -> Call:
        # The GPU's autograd thread may run a graph again, for activation checkpointing.
        unnumbered = Call(kind="backward", label="a backward pass")
        return getattr(self._current, "call", unnumbered)

    def _replayed(self, replayed: Replayed) -> None:
        self.write(replayed)
        if not replayed.failure:
            return
        self._faulty_tests.add(replayed.failure.test)  # each gets a line of its own in the answer
        goes_on = replayed.failure.test and self.task.lockstep and self.task.lockstep.locate
        if not goes_on or len(self._faulty_tests) >= _MOST_TESTS:
            self._stop(everyone=True)

    def _stop(self, *, everyone: bool) -> None:
        """Ends the program.

        Each rank gets here by itself, but another process may be waited for.
        """
        self.flush()
        self.write(Stopped())
        sys.stdout.flush()
        if not self._session.is_main and (everyone or not self._place().is_rank):
            os.kill(self._session.main_process, signal.SIGKILL)
        os._exit(0)

    @contextmanager
    def _noting_changes(self) -> Iterator[None]:
        """Notes what the program's own back end changes, such as its count of graphs."""

        def plain_state() -> dict[Item, str]:
            with self._own_work():
                found = state_of(getattr(self._current, "model", None), NAMED_ITEMS)
                return {i: repr(v) for i, v in found if not issubclass(type(v), torch.Tensor)}
            return {}

        before = plain_state()
        yield
        for item, value in plain_state().items():
            if before.get(item, value) != value and item not in self._of_back_end:
                self._of_back_end.add(item)
                self.write(Note(f"your back end changes {''.join(item)}, so it was not compared"))

    def _place(self) -> whereabouts.Place:
        return whereabouts.place(self._session.is_main)

    def _call(self, name: str, model: Any, run: Callable[[], Any], args: Any, kwargs: Any) -> Any:
        given = {f"args[{index}]": value for index, value in enumerate(args)}
        given |= {f"kwargs[{key!r}]": value for key, value in kwargs.items()}
        self._threads.add(threading.current_thread().name)
        self._current.model, versions = model, []

        def is_alone() -> bool:
            """Says whether the state is this call's alone to change, as far as can be seen."""
            is_only_thread = self._session.is_main and len(self._threads) == 1
            return is_only_thread or not self._place().is_concurrent

        def within_reach(most: int) -> ValuesByRole:
            inputs = {
                i: v for root, part in given.items() for i, v in walk((root,), part, most=most)
            }
            state = {i: v for i, v in state_of(model, most) if i not in self._of_back_end}
            versions.append(self._gradients.versions() if is_alone() else None)
            return {"input": inputs, "state": {}, "state" if is_alone() else SHARED_STATE: state}

        def before(most: int) -> ValuesByRole:
            return within_reach(most) | {
                snapshot.EARLIER: self._earlier.now() if is_alone() else {}
            }

        def after(returned: Any, most: int) -> ValuesByRole:
            found = within_reach(most)
            outputs = found["output"] = dict(_with_tangents(walk(("output",), returned)))
            own = self._gradients.follow(name, found["input"] | found["state"])
            if model is not None and not self.task.settings.route:  # exports have no autograd
                found["state"] |= _whether_differentiable(outputs)
            if is_alone():
                has_run_backward = versions[0] != versions[-1]
                found["gradient"] = self._gradients.now(None if has_run_backward else own)
                found[snapshot.EARLIER] = self._earlier.now()
                self._earlier.follow(self._current.call.label, outputs)
            return found

        reading = Reading(after, before, functools.partial(kind_of, model, args, kwargs))
        try:
            return self._numbered(Call(kind="call", label="", function=name), run, reading)
        finally:
            self._current.model = None

    def _backward(self, run: Callable[[], Any], roots: Any) -> Any:
        others: list[dict[Item, Any]] = []

        def before(most: int) -> ValuesByRole:
            if self._place().is_concurrent:
                return {}
            others.append(hooks.enter_context(self._gradients.of_other_weights(roots)))
            return {snapshot.EARLIER: self._earlier.now()}

        def after(returned: Any, most: int) -> ValuesByRole:
            found = dict(walk(("grads",), returned)) | self._gradients.now()
            found |= dict(sorted(others[0].items()) if others else ())
            return {"gradient": found, snapshot.EARLIER: self._earlier.now()}

        if not self._counts or whereabouts.is_own_thread():
            return run()
        with ExitStack() as hooks:
            return self._numbered(Call(kind="backward", label=""), run, Reading(after, before))

    def _numbered(self, call: Call, run: Callable[[], Any], reading: Reading) -> Any:
        if not self.watching:
            return run()
        place = self._place()
        if call.function and self.task.calls:
            made = sum(count for (_, function), count in self._counts.items() if function)
            if made == self.task.calls:
                self._stop(everyone=False)
        with self._lock:
            self._counts[place.name, call.function] += 1
            number = self._counts[place.name, call.function]
        label = label_of(call.function, number, place.name)
        call = replace(call, label=label, place=place.name, concurrent=place.is_concurrent)
        self._current.call = call
        if self._disturber:
            run = functools.partial(self._disturber.call, label, run)
        return self.observe(call, run, reading, number)

    def observe(self, call: Call, run: Callable[[], Any], reading: Reading, number: int = 1) -> Any:
        """Makes the call and writes it down. `number` says which call of its function it is."""
        before = detail = None
        with self._own_work():
            if not snapshot.is_capturing():
                detail = self.recorder.detail_of(call, number, reading.kind)
            if detail:
                before = self._take(functools.partial(reading.before, detail.objects), detail)
            if not self._session.is_main and before is not None:
                self.write(Begun(call.owner))
                call = replace(call, is_announced=True)
        modes, traces, started = global_modes(), self._tracing.traces, time.monotonic()
        fallbacks = compiler.fallbacks() if traces else 0

        def ended(raised: Failure | None) -> Call:
            graphs, now = self.compiler.graphs if self.compiler else 0, time.monotonic()
            new_graphs, self._graphs = graphs - self._graphs, graphs
            was_traced = self._tracing.traces > traces and call.kind == "call"
            return replace(
                call,
                raised=raised and call.blamed_for(raised),
                seconds=now - started,
                at=now,
                graphs=new_graphs,
                ran=tuple(ran),
                incomparable=self.exporting.why_incomparable(),
                rejected_in_tracing=was_traced and bool(raised or compiler.fallbacks() > fallbacks),
                modes={k: (modes[k], v) for k, v in global_modes().items() if modes.get(k, v) != v},
                noisy=bool(self._disturber and self._disturber.noisy),
            )

        try:
            with self._tracing.during(call) as ran, self._repeater.withdrawn():
                returned = run()
        except Exception as error:
            with self._own_work():
                self.recorder.waiting.append(Seen(ended(exceptions.describe(error))))
                self.recorder.flush()
            raise
        with self._own_work():
            done, waiting = ended(None), self.recorder.waiting
            if detail and before is not None and not snapshot.is_capturing():
                waiting.append(Seen(done))  # in case the GPU faults while it is read
                after = self._take(lambda: reading.after(returned, detail.objects), detail)
                done = replace(done, generators=generators.fingerprints())
                waiting[-1] = Seen(done, before, after)
            elif number <= _MOST_WRITTEN or number % 1000 == 0 or done.graphs:
                waiting.append(Seen(done))
            self.recorder.flush_if_due()
        return returned

    def _take(self, find: Callable[[], ValuesByRole], detail: Detail) -> snapshot.Snapshot:
        with _without_function_modes():
            return snapshot.take(find(), detail.weight_elements, detail.elements)

    @contextmanager
    def _own_work(self) -> Iterator[None]:
        """Holds the lock while Relapse does its own work, and writes down any error in that.

        An error of ours must not reach the program, where it would pass for the compiler's.
        """
        try:
            with self._lock:
                yield
        except OSError as error:
            self.write(Trouble(f"the run could not be recorded: {error}. Is the disk full?"))
        except Exception as error:
            traceback.print_exc()
            self.write(Trouble(f"Relapse could not read the program's values: {error!r}"))


@contextmanager
def _without_function_modes() -> Iterator[None]:
    """Hides our reads from the program's function modes.

    Its tensor subclasses must still see them, since they hold the data.
    """
    in_force = torch.overrides._get_current_function_mode_stack()
    modes = [torch.overrides._pop_mode() for _ in in_force]
    try:
        yield
    finally:
        for mode in reversed(modes):
            torch.overrides._push_mode(mode)


def _whether_differentiable(outputs: dict[Item, Any]) -> dict[Item, Any]:
    return {
        (*item, ".requires_grad"): Outline(str(value.requires_grad))
        for item, value in outputs.items()
        if issubclass(type(value), torch.Tensor)
    }


def _with_tangents(found: NamedValues) -> NamedValues:
    forward_ad = torch.autograd.forward_ad
    for item, value in found:
        yield item, value
        if forward_ad._current_level >= 0 and type(value) is torch.Tensor:
            yield (*item, ".tangent"), forward_ad.unpack_dual(value).tangent
