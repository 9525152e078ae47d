"""This module measures one cost of a program: it times or weighs each call, and each compile."""

import collections
import functools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from statistics import harmonic_mean
from typing import Any

import torch

from relapse.model.costs.limits import Cost
from relapse.model.costs.samples import (
    OUTSIDE,
    WARM_UP,
    Compiling,
    Generated,
    Held,
    Timed,
    Unmeasured,
)
from relapse.model.trace import Call, Stopped
from relapse.observe import own_code, whereabouts
from relapse.observe.costs import clocks, memory
from relapse.observe.costs.counting import FrameCounter
from relapse.observe.costs.tasks import MeasureCost
from relapse.observe.hooks import Hooks
from relapse.observe.intercept.compiler import Compiler
from relapse.observe.intercept.exporting import Exporting
from relapse.observe.intercept.interception import Interception
from relapse.observe.intercept.other_entries import notice_other_entries
from relapse.observe.intercept.tracing import Tracing
from relapse.observe.session import Session
from relapse.process.child.imports import around_imports

_MOST_WRITTEN = 10_000  # calls of one function; after that, only a new peak is written


class _Untraced(Tracing):
    """This follows no graph, since that would add to the time of each."""

    def __init__(self) -> None:
        pass

    def new_graph(self) -> str:
        return ""

    def runs(self, *_: object, **__: object) -> None:
        pass


class Meter:
    """Stands in for the observer in each process of a metered run."""

    def __init__(self, session: Session, _: object) -> None:
        task = session.task
        assert isinstance(task, MeasureCost)
        self._session, self._cost, self._write = session, task.cost, session.write
        self._compiler = Compiler(task.settings) if task.compiled else None
        self.interception = Interception(self._compiler, self._call, self._backward, self._write)
        Exporting(self.interception, _Untraced(), None)
        notice_other_entries(self._write, lambda: self.interception.is_busy)
        self._thread = threading.local()
        self._made: collections.Counter[str] = collections.Counter()
        self._since_compile: collections.Counter[str] = collections.Counter()
        self._calls = self._compiles = 0
        self._highest = {False: 0, True: 0}  # the peak so far, by whether it is on a device
        self._clock = clocks.CompileClock().now if self._cost is Cost.COMPILE_TIME else lambda: 0.0
        self._host = memory.HostMemory() if self._cost is Cost.MEMORY else None
        if self._cost is Cost.RUN_TIME:
            memory.keep_what_is_freed()
        if self._host:  # how much of itself torch loads late differs from release to release
            around_imports("torch", self._builds_own)
        if self._compiler:
            FrameCounter(self.interception, self._owner)
            hooks = Hooks(self._write)
            hooks.on_import("torch._dynamo", self._step_into_dynamo)
            hooks.on_import("torch._inductor.compile_fx", self._step_into_inductor)
            if self._cost is Cost.KERNELS:
                hooks.on_import("torch._inductor.scheduler", self._step_into_scheduler)

    def flush(self) -> None:
        if self._made:
            self._weigh(OUTSIDE)

    def _owner(self) -> str:
        # On a GPU, a backward pass runs on another thread than the one that asked for it.
        unnamed = self._name("") if torch._C._current_graph_task_id() >= 0 else OUTSIDE
        return getattr(self._thread, "owner", "") or unnamed

    def _name(self, function: str) -> str:
        place = whereabouts.place(self._session.is_main).name
        return Call(kind="call", label="", function=function, place=place).owner

    def _call(self, name: str, model: Any, run: Callable[[], Any], args: Any, kwargs: Any) -> Any:
        if self._calls == self._session.task.calls:
            self._stop()
        self._calls += 1
        owner = self._name(name)
        if model is None and self._compiler:
            run = functools.partial(self._of_export, self._compiler, run)
        given = (value for value in (*args, *kwargs.values()) if type(value) is torch.Tensor)
        shapes = tuple(tuple(tensor.shape) for tensor in given if not tensor.is_nested)
        return self._metered(owner, run, hash(shapes))

    def _backward(self, run: Callable[[], Any], roots: Any) -> Any:
        return self._metered(self._name(""), run, 0) if self._made else run()

    def _metered(self, owner: str, run: Callable[[], Any], shapes: int) -> Any:
        compiles, self._thread.owner = self._compiles, owner
        self._made[owner] += 1
        is_written = self._made[owner] <= _MOST_WRITTEN
        self._weigh(OUTSIDE, is_written=is_written)
        try:
            returned, seconds = _timed(run) if self._cost is Cost.RUN_TIME else (run(), None)
        finally:
            self._thread.owner = ""
        since = self._since_compile[owner] + 1 if self._compiles == compiles else 1
        self._since_compile[owner], is_warm = since, since > WARM_UP
        if seconds is not None and is_written:
            pace = 0.0 if memory.devices_in_use() else clocks.pace()
            self._write(
                Timed(owner=owner, seconds=seconds, pace=pace, is_warm=is_warm, shapes=shapes)
            )
        self._weigh(owner, is_warm=is_warm, is_written=is_written)
        return returned

    def _weigh(self, owner: str, *, is_warm: bool = False, is_written: bool = True) -> None:
        if self._host is None:
            return
        on_device = bool(memory.devices_in_use())
        usage = memory.on_devices() if on_device else self._host.read()
        if self._host.fault and not on_device:
            self._write(Unmeasured(self._host.fault))
        elif is_written or usage.peak > self._highest[on_device]:
            peak, held = max(usage.peak, 0), usage.held
            self._highest[on_device] = max(self._highest[on_device], peak)
            self._write(
                Held(
                    process=os.getpid(),
                    owner=owner,
                    on_device=on_device,
                    peak=peak,
                    held=held,
                    is_warm=is_warm and is_written,
                )
            )

    def _stop(self) -> None:
        self.flush()
        self._write(Stopped())
        sys.stdout.flush()
        if not (self._session.is_main or whereabouts.place(False).is_rank):
            os.kill(self._session.main_process, signal.SIGKILL)
        os._exit(0)

    def _of_export(self, compiler: Compiler, run: Callable[[], Any]) -> Any:
        """Makes a call that may turn out to export or package a model, and so to be compiling."""
        graphs, started = compiler.graphs, self._clock()
        self._thread.compiled_for = 0.0
        with self._taking_paces() as paces:
            returned = run()
        if compiler.graphs > graphs:
            self._compiled(self._clock() - started - self._thread.compiled_for, paces)
        return returned

    def _step_into_dynamo(self, dynamo: Any) -> None:
        def is_the_programs(code: Any, *_: object) -> bool:
            return self.interception.is_busy or not own_code.is_machinery(code.co_filename)

        frames = dynamo.convert_frame
        frames._compile = self._compiling(frames._compile, is_the_programs)

    def _step_into_inductor(self, module: Any) -> None:
        """Catches the backward graphs too, which are compiled when they first run."""
        module._compile_fx_inner = self._compiling(module._compile_fx_inner, lambda *_: True)

    def _compiling(self, real: Any, counts: Callable[..., bool]) -> Any:
        @functools.wraps(real)
        def compiling(*args: Any, **kwargs: Any) -> Any:
            if getattr(self._thread, "is_busy", False) or not counts(*args):
                return real(*args, **kwargs)
            with self._builds_own(), self._taking_paces() as paces:
                started = self._clock()
                try:
                    return real(*args, **kwargs)
                finally:
                    self._compiled(self._clock() - started, paces)

        return compiling

    def _taking_paces(self) -> AbstractContextManager[list[float]]:
        return clocks.taking_paces() if self._cost is Cost.COMPILE_TIME else nullcontext([0.0])

    def _compiled(self, seconds: float, paces: Sequence[float]) -> None:
        self._compiles += 1
        self._thread.compiled_for = getattr(self._thread, "compiled_for", 0.0) + seconds
        self._write(Compiling(self._owner(), seconds, harmonic_mean(paces)))
        config = sys.modules.get("torch._inductor.config")
        if self._cost is Cost.COMPILE_TIME and (getattr(config, "compile_threads", 1) or 1) > 1:
            why = "it sets compile_threads, and the workers' time is not seen. Leave that unset"
            self._write(Unmeasured(why))

    @contextmanager
    def _builds_own(self) -> Iterator[None]:
        """Marks the compiler's work, whose memory on the host is not the program's."""
        was_busy, self._thread.is_busy = getattr(self._thread, "is_busy", False), True
        try:
            with self._host.excusing() if self._host and not was_busy else nullcontext():
                yield
        finally:
            self._thread.is_busy = was_busy

    def _step_into_scheduler(self, module: Any) -> None:
        generate = module.Scheduler.codegen
        idle, picking = module.NopKernelSchedulerNode, module.ir.MultiOutput

        @functools.wraps(generate)
        def codegen(scheduler: Any, *args: Any, **kwargs: Any) -> Any:
            working = [node for node in scheduler.nodes if not isinstance(node, idle)]
            count = sum(not isinstance(getattr(node, "node", None), picking) for node in working)
            self._write(Generated(self._owner(), count))
            return generate(scheduler, *args, **kwargs)

        module.Scheduler.codegen = codegen


def _timed(run: Callable[[], Any]) -> tuple[Any, float | None]:
    """Makes a call, and times it until the GPUs have done its work, unless it is being captured."""
    devices = memory.devices_in_use()
    if devices and torch.cuda.is_current_stream_capturing():
        return run(), None
    for device in devices:
        torch.cuda.synchronize(device)
    queued, started = clocks.queued(), time.perf_counter()
    returned = run()
    for device in devices:
        torch.cuda.synchronize(device)
    seconds = time.perf_counter() - started
    # A GPU works on while this thread waits for a core, so there the wait stays in.
    return returned, seconds if devices else max(seconds - (clocks.queued() - queued), 0.0)
