"""Record each compiled call of a program, and each backward pass that follows one."""

import collections
import hashlib
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from relapse.model.failure import Failure, Frame, Item
from relapse.model.trace import Call, Note, Replayed, Stopped, Traced, Trouble
from relapse.observe import exceptions, own_code, whereabouts
from relapse.observe.intercept import compiler
from relapse.observe.intercept.exporting import Exporting
from relapse.observe.intercept.interception import Interception
from relapse.observe.noise import generators
from relapse.observe.noise.disturbance import Shaker
from relapse.observe.tasks import Observe
from relapse.observe.values import snapshot
from relapse.observe.values.compare import compare
from relapse.observe.values.gradients import Gradients
from relapse.observe.values.state import global_modes, state_of
from relapse.observe.values.walking import Found, walk
from relapse.process import journal
from relapse.process.child import worker
from relapse.process.tasks import CLOCK

MOST_BYTES = 2**30  # after that, only each function's first call is compared
_MOST_CALLS = 1000  # of one function; after that, the 1,024th, the 2,048th and so on
_MOST_WRITTEN = 50_000  # calls of one function in the journal; after that, one in a thousand
# The elements compared of each weight and its gradient: in a function's first two calls, and later.
_OF_WEIGHTS = 2**20, 2**12
_GPU_LAG = 2.0  # seconds for which copies wait on the GPU, so that a race keeps its chance

Look = Callable[[Any], dict[str, dict[Item, Any]]]  # from what was returned to values, by role


class Observer:
    def __init__(self, task: Observe) -> None:
        self.task = task
        self.compiler = compiler.Compiler(task.settings) if task.compiled else None
        self.interception = Interception(self.compiler, self._call, self._backward, self.write)
        self.watching = True
        self.differed = False  # the latest call that was compared did, beyond tolerance
        self._recording = not (task.compiled or task.disturbance)
        self._shaker = task.disturbance and Shaker(task.disturbance, self.write)
        self._counts: collections.Counter[tuple[str, str]] = collections.Counter()
        self._gradients = Gradients()
        self._waiting: list[tuple[Call, snapshot.Snapshot | None]] = []
        self._lock = threading.RLock()
        self._bytes = self._traced = self._graphs = 0
        self._settled = 0.0
        self._noted: set[str] = set()
        self._current = threading.local()
        checker = None
        if task.lockstep and self.compiler:
            from relapse.observe.lockstep.graphs import Checker

            checker = Checker(task.lockstep, task.comparison, self._under_way, self._replayed)
            self.compiler.on_graph = checker.in_place_of
        self.exporting = Exporting(self.interception, checker)
        os.register_at_fork(after_in_child=self._forked)
        if task.compiled:
            compiler.on_tracing(self._tracing_begins, self._tracing_ended)

    def write(self, record: object) -> None:
        journal.append(self.task.journal, record)

    def note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self.write(Note(text))

    def _forked(self) -> None:
        self._lock, self._waiting = threading.RLock(), []

    def _under_way(self) -> Call:
        # The GPU's autograd thread may run a graph again, for activation checkpointing.
        return getattr(self._current, "call", None) or Call(
            kind="backward", label="a backward pass"
        )

    def _replayed(self, replayed: Replayed) -> None:
        self.write(replayed)
        if replayed.failure:
            self._stop(everyone=True)

    def _stop(self, *, everyone: bool) -> None:
        """Each rank reaches the same point by itself. Any other process may be waited for."""
        self.settle()
        self.write(Stopped())
        sys.stdout.flush()
        if not whereabouts.is_main() and (everyone or "rank" not in whereabouts.here()):
            os.kill(whereabouts.main_process, signal.SIGKILL)
        os._exit(0)

    def _tracing_begins(self) -> None:
        self._traced += 1
        if self._traced == 1 and whereabouts.is_main():
            worker.send(CLOCK)

    def _tracing_ended(self, function: Frame, suppressed: Failure | None) -> None:
        if suppressed or not own_code.is_machinery(function.file):
            self.write(Traced(function, self.interception.is_busy, suppressed))

    def _call(self, name: str, model: Any, run: Callable[[], Any], args: Any, kwargs: Any) -> Any:
        def look(returned: Any) -> dict[str, dict[Item, Any]]:
            given = {f"args[{index}]": value for index, value in enumerate(args)}
            given |= {f"kwargs[{key!r}]": value for key, value in kwargs.items()}
            found = {
                "input": {i: v for root, value in given.items() for i, v in walk((root,), value)},
                # Another thread may be changing it.
                "state": {} if whereabouts.is_concurrent() else dict(state_of(model)),
                "output": dict(_with_tangents(walk(("output",), returned, closures=True))),
            }
            self._gradients.follow(found["input"] | found["state"])
            # The call may have run a backward pass itself.
            gradients = {} if whereabouts.is_concurrent() else self._gradients.now()
            return found | {"gradient": {k: v for k, v in gradients.items() if v is not None}}

        return self._numbered(
            Call(kind="call", label="call {} of " + name, function=name), run, look
        )

    def _backward(self, run: Callable[[], Any]) -> Any:
        def look(returned: Any) -> dict[str, dict[Item, Any]]:
            return {"gradient": dict(walk(("grads",), returned)) | self._gradients.now()}

        if not self._counts or whereabouts.is_own_thread():
            return run()
        return self._numbered(Call(kind="backward", label="backward pass {}"), run, look)

    def _numbered(self, call: Call, run: Callable[[], Any], look: Look) -> Any:
        if not self.watching:
            return run()
        place = whereabouts.here()
        calls = (
            sum(count for (_, function), count in self._counts.items() if function)
            if self.task.calls
            else 0
        )
        if call.function and calls == self.task.calls:
            self._stop(everyone=False)
        with self._lock:
            self._counts[place, call.function] += 1
            number = self._counts[place, call.function]
        label = call.label.replace("{}", str(number), 1) + (f" in {place}" if place else "")
        call = replace(call, label=label, place=place, concurrent=whereabouts.is_concurrent())
        shaker, self._current.call = self._shaker, call
        return self.observe(
            call, (lambda: shaker.call(label, run)) if shaker else run, look, number
        )

    def observe(self, call: Call, run: Callable[[], Any], look: Look, number: int = 1) -> Any:
        """`number` says which call of its function this is."""
        modes, traced, started = global_modes(), self._traced, time.monotonic()
        fallbacks = compiler.fallbacks() if traced else 0

        def ended(raised: Failure | None) -> Call:
            graphs, now = self.compiler.graphs if self.compiler else 0, time.monotonic()
            new_graphs, self._graphs = graphs - self._graphs, graphs
            was_traced = self._traced > traced and call.kind == "call"
            return replace(
                call,
                raised=raised and call.blamed_for(raised),
                seconds=now - started,
                at=now,
                graphs=new_graphs,
                rejected_in_tracing=was_traced and bool(raised or compiler.fallbacks() > fallbacks),
                modes={k: (modes[k], v) for k, v in global_modes().items() if modes.get(k, v) != v},
                noisy=bool(self._shaker and self._shaker.noisy),
            )

        try:
            returned = run()
        except Exception as error:
            with self._own_work():
                self._waiting.append((ended(exceptions.describe(error)), None))
                self.settle()
            raise
        with self._own_work():
            done = ended(None)
            if self._is_chosen(call, number):
                self._waiting.append((done, None))  # in case the GPU faults while it is read
                with _without_function_modes():
                    taken = snapshot.take(look(returned), _OF_WEIGHTS[number > 2])
                self._bytes += sum(leaf.bytes for leaf in taken.values())
                self._waiting[-1] = replace(done, generators=generators.fingerprints()), taken
            elif number <= _MOST_WRITTEN or number % 1000 == 0:
                self._waiting.append((done, None))
            # Another process may end without a word, and so has nothing wait.
            if (
                not (torch.cuda.is_initialized() and whereabouts.is_main())
                or done.at > self._settled + _GPU_LAG
            ):
                self.settle()
        return returned

    def _is_chosen(self, call: Call, number: int) -> bool:
        if snapshot.is_capturing():
            return False
        if not self._recording:
            return self._file(call).exists()
        if number == 1 or (
            self._bytes < MOST_BYTES and (number <= _MOST_CALLS or number.bit_count() == 1)
        ):
            return True
        self.note("not every call was compared: the program makes too many, or too large ones")
        return False

    def _file(self, call: Call) -> Path:
        return Path(self.task.record, hashlib.sha256(call.label.encode()).hexdigest()[:24])

    def settle(self) -> None:
        """Wait for the GPU, whose errors come late, and store or compare what has been copied."""
        with self._own_work():
            if snapshot.is_capturing():
                return
            waiting, self._waiting = self._waiting, []
            try:
                if torch.cuda.is_initialized():
                    torch.cuda.synchronize()
            except RuntimeError as error:  # nothing can be read from a GPU that has faulted
                waiting = [(call, None) for call, _ in waiting]
                own = [i for i, (call, _) in enumerate(waiting) if call.kind != "result"]
                if waiting and not any(waiting[i][0].raised for i in own or [0]):
                    call = waiting[at := max(own, default=0)][0]
                    raised = call.blamed_for(exceptions.describe(error))
                    waiting[at] = replace(call, raised=raised), None
            for call, taken in waiting:
                self.write(call if taken is None else self._filed(call, taken))
            self._settled = time.monotonic()

    def _filed(self, call: Call, taken: snapshot.Snapshot) -> Call:
        if any(leaf.step > 1 for leaf in taken.values()):
            self.note(
                "of large tensors, and of large weights after two calls, a sample was compared"
            )
        with snapshot.unobserved():
            if self._recording:
                snapshot.save(taken, self._file(call))
                return replace(call, compared=True, values=len(taken))
            found = compare(snapshot.load(self._file(call)), taken, self.task.comparison)
        self.differed = any(difference.distance > 1 for difference in found.differences)
        differences, unread = tuple(found.differences), tuple(found.unread)
        return replace(
            call, compared=True, values=found.values, differences=differences, unread=unread
        )

    @contextmanager
    def _own_work(self) -> Iterator[None]:
        """An error of ours must not reach the program, where it would pass for the compiler's."""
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
    """The program's modes must not see our reads. Its subclasses must, since they hold the data."""
    in_force = torch.overrides._get_current_function_mode_stack()
    modes = [torch.overrides._pop_mode() for _ in in_force]
    try:
        yield
    finally:
        for mode in reversed(modes):
            torch.overrides._push_mode(mode)


def _with_tangents(found: Found) -> Found:
    forward_ad = torch.autograd.forward_ad
    for item, value in found:
        yield item, value
        if forward_ad._current_level >= 0 and type(value) is torch.Tensor:
            yield (*item, ".tangent"), forward_ad.unpack_dual(value).tangent
