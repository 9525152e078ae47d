"""This module follows Dynamo: which functions it traces, and which graphs each call runs."""

import functools
import itertools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from relapse.model.trace import Call, Graph, Suppressed, Unseen
from relapse.observe import exceptions, own_code, whereabouts
from relapse.observe.hooks import Hooks
from relapse.observe.intercept.compiler import Compiler
from relapse.observe.intercept.interception import Interception

_GRAPH = "__compiled_fn"  # how the global that holds a compiled graph begins its name


class Tracing:
    """Writes down each graph of the program's, and whatever is compiled outside its calls."""

    def __init__(self, interception: Interception, on_first_trace: Callable[[], None]) -> None:
        self.traces = 0  # that have begun
        self._interception, self._on_first_trace = interception, on_first_trace
        self._write = interception.write
        self._unseen = functools.cache(lambda what: self._write(Unseen(what)))
        self._numbers = itertools.count(1)
        self._begun: set[str] = set()
        # The calls that are under way, outermost first, each with its thread and its graphs.
        self._open: list[tuple[Call, int, dict[str, None]]] = []
        self._graphs_before = threading.local()
        self._hooks, self._has_installed = Hooks(self._write), False
        if compiler := interception.compiler:
            self._hooks.on_import("torch._dynamo", functools.partial(self._step_in, compiler))
            self._hooks.on_import("torch._dynamo", compiler.watch_forced_backends)

    @contextmanager
    def during(self, call: Call) -> Iterator[dict[str, None]]:
        """Yields the ids of the graphs that run during the call, in order."""
        entry = call, threading.get_ident(), dict[str, None]()
        self._open.append(entry)
        try:
            yield entry[2]
        finally:
            self._open[:] = [other for other in self._open if other is not entry]

    def new_graph(self) -> str:
        return f"{os.getpid()}.{next(self._numbers)}"

    def runs(self, graph: str, function: str = "a graph", operators: int = 0) -> None:
        """Notes that a graph is running, in each call that it runs for.

        A backward pass counts on any thread, since on a GPU it runs on another than the one that
        asked for it.
        """
        thread, in_backward = threading.get_ident(), torch._C._current_graph_task_id() >= 0
        calls = [
            (call, graphs)
            for call, its_thread, graphs in list(self._open)
            if its_thread == thread or call.kind == "result" or (in_backward and not call.function)
        ]
        if not calls:
            self._unseen(function)
        for _, graphs in calls:
            graphs[graph] = None
        if calls and graph not in self._begun:
            self._begun.add(graph)
            self._write(Graph(graph, calls[-1][0].label, operators))

    def _step_in(self, compiler: Compiler, dynamo: Any) -> None:
        trace = dynamo.convert_frame._compile
        install = dynamo.output_graph.OutputGraph.install_global_unsafe

        @functools.wraps(trace)
        def traced(code: Any, *args: Any, **kwargs: Any) -> Any:
            self.traces += 1
            if self.traces == 1:
                self._on_first_trace()
            self._graphs_before.count, self._graphs_before.code = compiler.graphs, code
            if not (self._interception.is_busy or own_code.is_machinery(code.co_filename)):
                self._unseen(_named(code))
            try:
                guarded = trace(code, *args, **kwargs)
            except Exception as error:
                if dynamo.config.suppress_errors and not isinstance(error, dynamo.exc.Unsupported):
                    self._write(Suppressed(code.co_name, exceptions.describe(error)))
                raise
            has_graph = compiler.graphs > self._graphs_before.count
            if has_graph and getattr(guarded, "guarded_code", None) and not self._has_installed:
                self._hooks.broken(f"it no longer names its graphs {_GRAPH}")
            return guarded

        @functools.wraps(install)
        def installed(output: Any, name: str, value: Any, *args: Any, **kwargs: Any) -> Any:
            if name.startswith(_GRAPH) and not whereabouts.is_own_thread():
                before, self._has_installed = self._graphs_before, True
                # This stance hands each first call to a back end of torch's choice.
                if dynamo.eval_frame._stance.stance == "aot_eager_then_compile":
                    compiler.graphs = max(compiler.graphs, before.count + 1)
                if compiler.graphs > getattr(before, "count", compiler.graphs):
                    operators = sum(node.op.startswith("call") for node in output.graph.nodes)
                    value = self._reporting(value, _named(before.code), operators, dynamo)
            return install(output, name, value, *args, **kwargs)

        dynamo.convert_frame._compile = traced
        dynamo.output_graph.OutputGraph.install_global_unsafe = installed

    def _reporting(self, compiled: Any, function: str, operators: int, dynamo: Any) -> Any:
        graph = self.new_graph()
        report = torch.compiler.disable(lambda: self.runs(graph, function, operators))

        def reporting(*args: Any, **kwargs: Any) -> Any:
            report()
            return compiled(*args, **kwargs)

        dynamo.eval_frame.skip_code(reporting.__code__)
        return functools.wraps(compiled)(reporting)


def _named(code: Any) -> str:
    return f"{code.co_name} ({code.co_filename})"
