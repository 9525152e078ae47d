"""This module holds one call's inputs, and makes the replays that are compared on them."""

import functools
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from relapse.model.settings import Comparison
from relapse.observe import whereabouts
from relapse.observe.lockstep import accuracy, changes, sharing, subclasses
from relapse.observe.lockstep.accuracy import Fault
from relapse.observe.lockstep.collectives import NoPeers
from relapse.observe.lockstep.modes import Float64, NotReplayable, SameNumbers
from relapse.observe.lockstep.replay import ReplayThread, Values, refuse_odd_inputs, replay
from relapse.observe.noise import generators
from relapse.observe.noise.jitter import Jitter, without_tf32
from relapse.observe.tasks import Lockstep
from relapse.observe.values.snapshot import unobserved

Function = Callable[..., Any]


class Sample:
    """This replays one call of a graph. It raises NotReplayable where that must not be done."""

    def __init__(
        self, graph: Any, inputs: Sequence[Any], seed: int, plan: Lockstep, how: Comparison
    ) -> None:
        refuse_odd_inputs(inputs)
        self.inputs, self.plan = inputs, plan
        self.without_float64 = ""  # why float64 could not be used, if it could not
        self.on_own_thread = ReplayThread()
        self._seed, self._how = seed, how
        self._undropped: set[torch.Size] = set()
        self._draws: set[tuple[str, int]] = set()
        self._met_tf32 = self._met_float8 = False
        self.has_subclasses = any(map(subclasses.is_wrapper, inputs))
        self.collectives: set[tuple[str, int]] = set()  # that eager's replays have had
        self.has_other_collectives = False  # the compiler has rewritten them
        self._held = _held_by(graph)
        self._needed, self._room = (
            _bytes_needed(graph, inputs),
            plan.memory or _memory_to_spare(inputs),
        )
        is_on_gpu = any(isinstance(given, torch.Tensor) and given.is_cuda for given in inputs)
        # The estimate counts every result as if none were freed, so it is about twice too high.
        may_try = plan.may_fill_gpu and is_on_gpu and not plan.memory
        if self._needed > (4 * self._room if may_try else self._room):
            raise NotReplayable(f"a copy needs about {self._needed / 2**30:.2g} GiB of memory")

    @property
    def is_random(self) -> bool:
        return bool(self._draws)

    def another(self, graph: Any, inputs: Sequence[Any], *, backward: bool) -> "Sample":
        """Returns a sample of another graph or call, which is judged as this one is."""
        return Sample(graph, inputs, self._seed, replace(self.plan, backward=backward), self._how)

    def same_numbers(self) -> SameNumbers:
        return SameNumbers(self._seed, self.plan.custom_ops, self._undropped, self._held)

    def eager(self, graph: Function, inputs: Sequence[Any] | None = None) -> Values:
        """Replays the graph in eager. This goes first, since it finds out whether that is safe."""
        mode = self.same_numbers()
        values = self._replay(graph, inputs, [mode])
        self._draws, self._met_tf32, self._met_float8 = mode.draws, mode.met_tf32, mode.met_float8
        return values

    def compiled(
        self,
        function: Function,
        like: Values | None,
        inputs: Sequence[Any] | None = None,
        shared: bool = False,
    ) -> Values:
        mode = self.same_numbers()
        modes = [mode] if self.is_random else []
        values = self._replay(function, inputs, modes, is_compiled=True, like=like, shared=shared)
        if mode.draws - self._draws:
            raise NotReplayable("compiled, it draws its random numbers with other operators")
        return values

    def faults(
        self,
        graph: Function,
        eager: Values,
        compiled: Values,
        inputs: Sequence[Any] | None = None,
        jitters: int = accuracy.JITTERS,
    ) -> list[Fault]:
        def exact() -> Values | None:
            if 3 * self._needed > self._room:
                self.without_float64 = "it is too big for the memory that is free"
                return None
            try:
                modes = [Float64(), self.same_numbers()]
                modes += [Float64()] if self.has_subclasses else []  # which sees them whole
                return self._replay(graph, inputs, modes, like=eager, wide=True)
            except (NotReplayable, RuntimeError, AssertionError) as error:
                self.without_float64 = str(error).partition("\n")[0] or type(error).__name__
                return None

        def jittered(seed: int) -> Values:
            jitter = Jitter(seed, rounding=not self._how.has_tolerance, gently=True)
            with suppress(RuntimeError):  # a check inside the graph may not survive it
                return self._replay(graph, inputs, [jitter, self.same_numbers()], like=eager)
            return Values()

        with unobserved():
            given = self.inputs if inputs is None else inputs
            unlike = (
                ()
                if self._how.has_tolerance
                else changes.changed_differently(given, eager, compiled)
            )
            judged = functools.partial(changes.with_each_change, given, unlike)
            found = accuracy.faults(
                judged(compiled),
                judged(eager),
                lambda: (values := exact()) and judged(values),
                lambda seed: judged(jittered(seed)),
                self._how,
                jitters,
                doubt_all=self._met_float8 and inputs is None,
            )
            if inputs is None:  # and not those of a graph that was opened up
                found += sharing.faults(given, eager, compiled, every=self.plan.all_sharing)
            return found

    def suspects_under_tf32(self, graph: Function, function: Function) -> list[Fault]:
        """Replays without TF32, and lists the faults that its rounding hides.

        They are no proof, since a kernel may have TF32 compiled into it.
        """
        if self._met_tf32:
            with suppress(RuntimeError), without_tf32():
                eager = self.eager(graph)
                found = self.faults(graph, eager, self.compiled(function, eager))
                return [fault._replace(proven=False) for fault in found]
        return []

    def _replay(
        self, function: Function, inputs: Any, modes: Any, is_compiled: bool = False, **how: Any
    ) -> Values:
        given, alone = self.inputs if inputs is None else inputs, NoPeers(late=is_compiled)
        may_talk = not is_compiled or self.collectives or self.has_subclasses

        def work() -> Values:
            with alone if may_talk and whereabouts.rank() else nullcontext():
                values = replay(function, given, modes, backward=self.plan.backward, **how)
            alone.deliver()  # whoever uses a graph's result may be the one to wait for it
            return values

        with generators.kept(generators.of_torch()) as drawn:
            values = self.on_own_thread(work)
        # A DTensor moves the generator for its own accounts. Its draws go through the mode.
        if drawn and (is_compiled or not self.has_subclasses):
            raise NotReplayable("it draws random numbers that cannot be repeated")
        if is_compiled:
            self.has_other_collectives |= bool(alone.met - self.collectives)
        else:
            self.collectives |= alone.met
        return values


def _held_by(graph: Any) -> list[torch.Tensor]:
    """Lists the tensors that a graph holds itself.

    Dynamo leaves an optimizer's tensors in the graph, where they are no inputs.
    """
    modules = graph.modules() if isinstance(graph, torch.fx.GraphModule) else ()
    owned = (
        value
        for module in modules
        for value in (*vars(module).values(), *module.parameters(False), *module.buffers(False))
    )
    return [value for value in owned if isinstance(value, torch.Tensor)]


def _bytes_needed(graph: Any, inputs: Sequence[Any]) -> int:
    """Estimates the memory for three replays' inputs and gradients, and for one's results."""
    parts = (part for given in inputs for part in subclasses.parts_of(given))
    needed = 6 * sum(x.numel() * x.element_size() for x in parts if isinstance(x, torch.Tensor))
    for node in graph.graph.nodes if isinstance(graph, torch.fx.GraphModule) else ():
        value = node.meta.get("example_value")
        if node.op != "placeholder" and isinstance(value, torch.Tensor) and not value._is_view():
            size = value.numel()
            hinted = size.node.hint if isinstance(size, torch.SymInt) else size
            needed += (hinted or 0) * value.element_size()
    return int(needed)


def _memory_to_spare(inputs: Sequence[Any]) -> int:
    """Returns half of the memory that is free, so that the program keeps room to grow."""
    if gpu := next((x.device for x in inputs if isinstance(x, torch.Tensor) and x.is_cuda), None):
        idle = torch.cuda.memory_reserved(gpu) - torch.cuda.memory_allocated(gpu)
        return int(torch.cuda.mem_get_info(gpu)[0] + idle) // 2
    free = int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) * 1024
    with suppress(OSError, ValueError):  # in a container
        limit, used = (
            Path("/sys/fs/cgroup", name).read_text() for name in ("memory.max", "memory.current")
        )
        free = min(free, max(int(limit) - int(used), int(limit) // 4))
    return free // 2
