"""This module checks the graphs of the current process, and leaves what it computes as it is."""

import collections
import itertools
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch

from relapse.model.settings import Comparison
from relapse.model.trace import Call, Graph, label_of
from relapse.observe import whereabouts
from relapse.observe.hooks import Hooks
from relapse.observe.intercept.compiler import intercept_graphs
from relapse.observe.intercept.other_entries import notice_other_entries
from relapse.observe.intercept.packages import Packages
from relapse.observe.lockstep.graphs import Checker
from relapse.observe.lockstep.sample import Function
from relapse.observe.tasks import Lockstep

_RESUMED = re.compile(r"(?:torch_dynamo_resume_in_)+(.+?)(?:_at_\d+)*_at_(\d+)")


class Attachment:
    """This names and counts each call of a graph, and has a `Checker` replay some of them.

    `write` hears of each graph and of each replay, and `count` of each call.
    """

    def __init__(
        self,
        plan: Lockstep,
        write: Callable[[object], None],
        count: Callable[[], None],
        is_main: Callable[[], bool] = lambda: True,
    ) -> None:
        self.checker = Checker(plan, Comparison(), lambda: self._here.call, write)
        self._write, self._count, self._is_main = write, count, is_main
        self._here = threading.local()
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._calls: collections.Counter[tuple[str, str]] = collections.Counter()
        self._begun: set[str] = set()
        # DDP's optimizer makes several graphs of what was traced as one.
        self._parts: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def attach(self) -> ExitStack:
        """Steps between Dynamo and its back ends, until what it returns is closed."""
        stack = ExitStack()
        for kind in (torch._TorchCompileInductorWrapper, torch._TorchCompileWrapper):
            stack.callback(intercept_graphs(kind, self._on_graph))
        stack.callback(setattr, self.checker, "active", False)  # Dynamo keeps the graphs
        return stack

    def follow_other_entries(self) -> None:
        """Checks AOTInductor's packages too, and names what else is compiled out of sight.

        This cannot be undone, so it is for a process that is watched to its end.
        """
        notice_other_entries(self._write, self._is_compiling)
        packages = Packages(self.checker, self._write, self._counting)
        Hooks(self._write).on_import("torch._inductor", packages.step_into)

    def _is_compiling(self) -> bool:
        """Says whether a back end is at work on this thread, or may be for a backward pass."""
        return getattr(self._here, "is_compiling", False) or torch._C._current_graph_task_id() >= 0

    def _on_graph(self, backend: Any, module: Any, compile_graph: Function) -> Any:
        tracer = _tracer()
        if whereabouts.is_own_thread() or _is_torchs_own(tracer, backend):
            return compile_graph(backend)
        made = []

        def compiling(chosen: Any) -> Any:
            self._here.is_compiling = True
            try:
                made.append(compile_graph(chosen))
            finally:
                self._here.is_compiling = False
            return made[0]

        checked = self.checker.beside(backend, module, compiling)
        if tracer is None:
            return self._counting("a graph", checked, made[0])
        part = self._parts[tracer] = self._parts.get(tracer, 0) + 1
        name = _name_of(tracer) + (f" (part {part})" if part > 1 else "")
        return self._counting(name, checked, made[0])

    def _counting(self, function: str, checked: Function, unchecked: Function) -> Function:
        """Returns a function that calls `checked` for the program, as a call of `function`."""
        number, has_run = next(self._numbers), False

        def called(*inputs: Any, **keywords: Any) -> Any:
            nonlocal has_run
            # DDP's optimizer runs each part once, on fake tensors.
            is_fake = not has_run and torch._guards.detect_fake_mode(inputs)
            if is_fake or not self.checker.active or whereabouts.is_own_thread():
                return unchecked(*inputs, **keywords)
            has_run = True
            self._here.call = self._begin(function, f"{os.getpid()}.{number}")
            return checked(*inputs, **keywords)

        return called

    def _begin(self, function: str, graph: str) -> Call:
        place = whereabouts.place(self._is_main()).name
        with self._lock:
            self._count()
            self._calls[place, function] += 1
            label = label_of(function, self._calls[place, function], place)
        if graph not in self._begun:
            self._begun.add(graph)
            self._write(Graph(graph, label))
        return Call(kind="graph", label=label, function=function, place=place, ran=(graph,))


@contextmanager
def attached(
    plan: Lockstep, write: Callable[[object], None], count: Callable[[], None]
) -> Iterator[Checker]:
    import torch._dynamo

    attachment = Attachment(plan, write, count)
    with attachment.attach():
        torch._dynamo.reset_code_caches()  # or those that it has already would go unseen
        yield attachment.checker


def _tracer() -> Any:
    """Returns what Dynamo is tracing the function with, or None if it cannot be had."""
    try:
        return torch._dynamo.symbolic_convert.InstructionTranslator.current_tx()
    except AttributeError:
        return None


def _is_torchs_own(tracer: Any, backend: Any) -> bool:
    """Says whether torch traces this for its own ends, as it does for `cond` in eager."""
    if tracer is None or isinstance(backend, torch._TorchCompileInductorWrapper):
        return False
    code = tracer.f_code
    return "_higher_order_ops" in code.co_filename or code.co_name == "_flex_attention_hop_wrapper"


def _name_of(tracer: Any) -> str:
    """Names the function that is being traced. As in `check`, a module goes by its class."""
    code, variables = tracer.f_code, tracer.f_locals
    name, after = code.co_name, ""
    if resumed := _RESUMED.fullmatch(name):
        name, after = resumed[1], f" (after line {resumed[2]})"
    owner = variables.get("self")
    if tracer.f_globals.get("__name__") == "torch._dynamo.external_utils" and "fn" in variables:
        wrapped = variables["fn"]  # one of torch's own, which Dynamo traces from a frame above
        owner, name = getattr(wrapped, "__self__", wrapped), getattr(wrapped, "__name__", "forward")
    if isinstance(owner, torch.nn.Module | torch.optim.Optimizer):
        is_its_call = name == "forward" or name.endswith(("_call_impl", "__call__"))
        name = type(owner).__name__ + ("" if is_its_call else f".{name}")
    elif name == "<lambda>":
        name = f"the lambda at {Path(code.co_filename).name}:{code.co_firstlineno}"
    return f"{name}{after}"
