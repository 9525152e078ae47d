"""This module chooses the graphs and calls to check in lockstep, and reports on each."""

import collections
import copy
import itertools
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch.fx import GraphModule

from relapse.model.failure import Failure
from relapse.model.settings import Comparison
from relapse.model.trace import CHANGE, Call, Replayed
from relapse.observe import own_code, whereabouts
from relapse.observe.lockstep import lifting, locate, sharing
from relapse.observe.lockstep.accuracy import MANY_JITTERS, Fault
from relapse.observe.lockstep.locate import Blamed
from relapse.observe.lockstep.modes import NotReplayable
from relapse.observe.lockstep.replay import Key, ReplayThread, copies
from relapse.observe.lockstep.reproducing import Reproducer
from relapse.observe.lockstep.sample import Function, Sample
from relapse.observe.noise import generators
from relapse.observe.tasks import Lockstep
from relapse.observe.values import snapshot

# With these, Inductor calls eager's random operators, and leaves CUDA graphs' memory alone.
_REPLAYABLE = {"fallback_random": True, "triton.cudagraphs": False}
_SUFFIXES = {"gradient": ".grad", "change": CHANGE}
_REFUSED_EARLIER = "it could not be replayed for an earlier function either"
_CHEAP = 10.0  # once replays have taken so many seconds, only a graph's first call is sure of one


@dataclass
class CheckedGraph:
    number: int
    eager: Function  # as a rule, the graph as Dynamo gave it to the back end
    compiled: Function
    backend: Any = None
    shared: bool = False  # the program calls `compiled` too
    held: Sequence[torch.Tensor] = ()  # which `eager` takes after the inputs that `compiled` takes
    # Compiled again so that they can be replayed, by the sizes that they were made for.
    twins: dict[object, Function] = field(default_factory=dict)
    calls: collections.Counter[str] = field(default_factory=collections.Counter)
    refused: bool = False
    was_made_with_cpp_wrapper: bool = field(
        default_factory=lambda: torch._inductor.config.cpp_wrapper
    )
    opened: bool = False  # it has been compiled with each operator's result exposed
    blamed: Blamed | None = None  # for its first fault, and so for any later one


class Checker:
    """This wraps each graph, so that some of its calls are replayed and compared.

    `current` gives the program's call that is under way, and `report` hears of each replay.
    """

    def __init__(
        self,
        plan: Lockstep,
        how: Comparison,
        current: Callable[[], Call],
        report: Callable[[Replayed], None],
    ) -> None:
        self.active = True
        self.seconds = self.compiling_seconds = 0.0
        self._plan, self._how, self._current, self._report = plan, how, current, report
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._started = 0.0
        self._has_saved = False  # a later fault leaves the first one's repro as it is

    def in_place_of(self, backend: Any, module: GraphModule, compile_graph: Function) -> Function:
        """Compiles a graph only to check it.

        The program gets eager's results, so it keeps to the path of its eager run.
        """
        if whereabouts.is_own_thread():
            return compile_graph(backend)  # type: ignore[no-any-return]
        eager = _pristine(module)
        with torch._inductor.config.patch(_REPLAYABLE):
            compiled = compile_graph(_replayable(backend))
        return self.checking(eager, eager, compiled, backend)

    def beside(self, backend: Any, module: GraphModule, compile_graph: Function) -> Function:
        """Compiles a graph for the program, and checks it on the side.

        The program gets the compiled results, as if nobody were watching.
        """
        if whereabouts.is_own_thread():
            return compile_graph(backend)  # type: ignore[no-any-return]
        eager, compiled = _pristine(module), compile_graph(backend)
        return self.checking(compiled, eager, compiled, backend)

    def checking(
        self, run: Function, eager: Function, compiled: Function, backend: Any = None
    ) -> Function:
        """Returns a function that calls `run`.

        On the calls that are chosen, it first checks `compiled` against `eager`.
        """
        graph = CheckedGraph(next(self._numbers), eager, compiled, backend, shared=run is compiled)
        if isinstance(eager, GraphModule):
            graph.eager, graph.held = lifting.lifted(eager)

        def checked(*inputs: Any) -> Any:
            if torch._guards.detect_fake_mode(inputs) if graph.calls.total() == 0 else False:
                return compiled(*inputs)  # DDP's optimizer runs each part once, on fake tensors
            if self.active and not graph.refused:
                call = self._current()
                graph.calls[call.owner] += 1
                if self._is_chosen(graph.calls[call.owner], call):
                    with self._lock:
                        replayed = self._timed(graph, (*inputs, *graph.held), call)
                    self._report(replayed)
            elif self.active and (call := self._current()).owner not in graph.calls:
                graph.calls[call.owner] += 1
                self._report(Replayed(graph=graph.number, call=call, skipped=_REFUSED_EARLIER))
            return run(*inputs)

        return checked

    def _is_chosen(self, number: int, call: Call) -> bool:
        if snapshot.is_capturing():
            return False
        is_early = number <= self._plan.first and self.seconds < _CHEAP
        is_early |= self._plan.every_call or self.seconds < self._plan.every_call_for
        if number == 1 or is_early or call.label in self._plan.labels:
            return True
        elapsed = time.monotonic() - self._started
        return number.bit_count() == 1 and self.seconds < self._plan.share * elapsed

    def _timed(self, graph: CheckedGraph, inputs: Sequence[Any], call: Call) -> Replayed:
        started, compiling = time.monotonic(), self.compiling_seconds
        try:
            return self._check(graph, inputs, call)
        except Exception as error:  # the program itself may get on well with this graph
            graph.refused = isinstance(error, NotReplayable)
            said = str(error).strip().partition("\n")[0]
            why = said if graph.refused else f"its replay raised {type(error).__name__}: {said}"
            return Replayed(graph=graph.number, call=call, skipped=why)
        finally:
            self.seconds += time.monotonic() - started - (self.compiling_seconds - compiling)
            self._started = self._started or time.monotonic()

    def _check(self, graph: CheckedGraph, inputs: Sequence[Any], call: Call) -> Replayed:
        if isinstance(graph.eager, GraphModule) and any(
            isinstance(tensor, torch.nn.Parameter) or graph.eager.graph.find_nodes(op="call_module")
            for tensor in graph.eager.state_dict(keep_vars=True).values()
        ):
            raise NotReplayable("it holds weights of its own, which cannot be copied as inputs are")
        seed = sum(graph.calls.values())
        sample = Sample(graph.eager, inputs, seed, self._plan, self._how)
        eager = sample.eager(graph.eager)
        if sample.collectives and _has_cpp_wrapper(graph):
            raise NotReplayable("its C++ wrapper would make its collectives for real")
        function = self._twin(graph, inputs) if _needs_twin(graph, sample) else graph.compiled
        shared = graph.shared and function is graph.compiled
        started = time.monotonic()
        compiled = sample.compiled(function, eager, shared=shared)
        if seed == 1:  # a backward is compiled when it is first run
            self.compiling_seconds += time.monotonic() - started
        faults = sample.faults(graph.eager, eager, compiled)
        if faults and sample.has_other_collectives:
            raise NotReplayable("the compiler rewrote its collectives, so one rank cannot judge it")
        replayed = Replayed(
            graph=graph.number, call=call, values=len(eager), without_float64=sample.without_float64
        )
        proven = [fault for fault in faults if fault.proven]
        if not proven:
            eager.clear()
            compiled.clear()
        # TF32 is a setting of the whole process, so a job that runs only once keeps it as it is.
        if not (faults or graph.shared) and seed == 1:
            faults = sample.suspects_under_tf32(graph.eager, function)
        blamed = graph.blamed if faults else None
        worst_first = proven or sorted(faults, key=lambda fault: -fault.ratio)
        saves = faults and self._plan.save_repro and not self._has_saved
        repro = Reproducer(graph.eager, graph.backend, sample, worst_first) if saves else None
        # Once a suspicion has come to nothing, only proof is worth another compile.
        if faults and not blamed and (self._plan.locate if proven else not graph.opened):
            blamed, graph.opened = repro.guess() if repro else None, True
            if not (blamed or worst_first[0].other):  # what is opened up shares no memory
                blamed = self._located(graph, sample)
        if proven and not blamed:  # no one operator is wrong, so rule out chance more surely
            again = sample.faults(graph.eager, eager, compiled, jitters=MANY_JITTERS)
            proven = [fault for fault in again if fault.proven]
        if not (proven or blamed):
            return replayed
        worst = (proven or sorted(faults, key=lambda fault: -fault.ratio))[0]
        if not blamed and isinstance(graph.eager, GraphModule):
            blamed = locate.nearest(graph.eager, worst)
        if repro:
            files, remark, blamed = repro.save(blamed)
            replayed = replace(replayed, saved=files, on_saving=remark)
        graph.blamed, self._has_saved = blamed, self._has_saved or bool(replayed.saved)
        return replace(replayed, failure=_failure(graph, call, worst, blamed))

    def _located(self, graph: CheckedGraph, sample: Sample) -> Blamed | None:
        if not (isinstance(graph.eager, GraphModule) and graph.backend):
            return None
        try:
            return locate.locate(graph.eager, sample, lambda m, x: self._compile(graph, m, x))
        except Exception:  # opened up, the graph may not compile; then no operator is named
            return None

    def _twin(self, graph: CheckedGraph, inputs: Sequence[Any]) -> Function:
        assert isinstance(graph.eager, GraphModule)
        sizes = tuple((x.shape, x.stride()) if isinstance(x, torch.Tensor) else x for x in inputs)
        if sizes not in graph.twins:
            graph.twins[sizes] = self._compile(graph, _pristine(graph.eager), inputs)
        return graph.twins[sizes]

    def _compile(self, graph: CheckedGraph, module: GraphModule, inputs: Sequence[Any]) -> Function:
        def work() -> Function:
            with torch._inductor.config.patch(_REPLAYABLE):
                return _replayable(graph.backend)(module, copies(inputs)[0])  # type: ignore[no-any-return]

        started = time.monotonic()
        try:
            with generators.kept(generators.in_use()):
                return ReplayThread()(work)
        finally:
            self.compiling_seconds += time.monotonic() - started


def _pristine(module: GraphModule) -> GraphModule:
    """Copies a graph, since a back end may rewrite the one that it is given."""
    return GraphModule(module, copy.deepcopy(module.graph))


def _replayable(backend: Any) -> Any:
    if not isinstance(backend, torch._TorchCompileInductorWrapper):
        return backend
    changed = copy.copy(backend)
    changed.config = {**backend.config, **_REPLAYABLE}
    return changed


def _has_cpp_wrapper(graph: CheckedGraph) -> bool:
    config = getattr(graph.backend, "config", {})
    return graph.was_made_with_cpp_wrapper or bool(config.get("cpp_wrapper"))


def _needs_twin(graph: CheckedGraph, sample: Sample) -> bool:
    """Says whether the graph must be compiled a second time, in a form that can be replayed."""
    if graph.held or not graph.shared:
        return bool(graph.held)
    if getattr(graph.backend, "compiler_name", "") == "cudagraphs":
        raise NotReplayable("a replay would overwrite its CUDA graph's outputs")
    captures = torch._inductor.config.triton.cudagraphs
    captures = getattr(graph.backend, "config", {}).get("triton.cudagraphs", captures)
    return sample.is_random or (captures and torch.cuda.is_initialized())


def _name_of(graph: CheckedGraph, key: Key) -> str:
    role, index = key
    name = f"{role} {index}"
    if role != "output" and isinstance(graph.eager, GraphModule):
        name = graph.eager.graph.find_nodes(op="placeholder")[index].name
        name = name.removeprefix("l_").replace("_modules_", ".").replace("_parameters_", ".")
        name = name.replace("_buffers_", ".").rstrip("_") + _SUFFIXES.get(role, "")
    return name


def _failure(graph: CheckedGraph, call: Call, fault: Fault, blamed: Blamed | None) -> Failure:
    name, operator = _name_of(graph, fault.key), locate.described(blamed) if blamed else None
    # torch's own modules have no line but the one that calls them.
    if operator and not operator.frame:
        operator = replace(operator, frame=own_code.caller())
    item = name if call.kind == "graph" else f"graph {graph.number}, {name}"
    difference = replace(fault.difference, item=(item,))
    if fault.other:
        difference = sharing.named(difference, _name_of(graph, fault.other))
    if fault.key.role == "change":
        difference = replace(difference, role="input")
    failure = call.blamed_for(Failure.mismatch([difference], call.label))
    return replace(failure, graph=graph.number, operator=operator)
