"""This module runs a script in eager, with a hook at each statement and each expression."""

import ast
import collections
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from relapse.model.trace import label_of
from relapse.observe.enter.entries import run_script
from relapse.observe.enter.repeating import seed_generators
from relapse.observe.intercept.interception import Interception
from relapse.source import writer
from relapse.source.observations import SURVEYED, Event, Observations, Span, Value, span_of
from relapse.workflows.minimize.in_child.recipes import Describer
from relapse.workflows.minimize.tasks import Survey

_MOST_LOOKS = 8  # at one expression; a long loop seldom shows anything new after that


def perform(task: Survey) -> Observations:
    """Returns what was seen up to the script's end, however it ended."""
    script, hooks = task.entry, _HookInserter()
    tree = ast.fix_missing_locations(hooks.visit(ast.parse(Path(script.path).read_bytes())))
    surveyor = _Surveyor(script.path, hooks.spans)
    seed_generators()
    with suppress(Exception, SystemExit):
        run_script(
            script,
            tree,
            __begins__=surveyor.begins,
            __calls__=surveyor.calls,
            __gives__=surveyor.gives,
        )
        return replace(surveyor.observations(), finished=True)
    return surveyor.observations()


class _HookInserter(ast.NodeTransformer):
    """Puts the hooks into a script.

    Lines stay as they are, since Triton and `inspect` read functions from the file.
    """

    def __init__(self) -> None:
        self.spans: list[Span] = []

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern):
            return node
        is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_future or not is_read or not isinstance(node, (ast.stmt, *SURVEYED)):
            return self.generic_visit(node)
        assert isinstance(node, (ast.stmt, ast.expr))
        index = len(self.spans)
        self.spans.append(span_of(node))
        self.generic_visit(node)
        if isinstance(node, ast.stmt):
            return [ast.copy_location(ast.Expr(_hook("__begins__", index)), node), node]
        if isinstance(node, ast.Call):
            node.func = _hook("__calls__", index, node.func)
        return _hook("__gives__", index, node)


def _hook(name: str, index: int, *wrapped: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name(name, ast.Load()), [ast.Constant(index), *wrapped], [])
    return ast.copy_location(call, wrapped[0]) if wrapped else call


class _Surveyor:
    """Hears the hooks.

    Even eager `torch.cond` has Dynamo trace its branches, so each hook steps aside for that.
    """

    def __init__(self, path: str, spans: list[Span]) -> None:
        self._describer, self._spans = Describer(path), spans
        self._values: dict[int, Value] = {}
        self._looks: collections.Counter[int] = collections.Counter()
        self._runs: dict[int, collections.Counter[int]] = collections.defaultdict(
            collections.Counter
        )
        self._stack: list[int] = []
        self._inside: list[int] | None = None  # the statements of the compiled call in progress
        self._compiled: set[int] = set()
        self._devices: set[str] = set()
        self._events: list[Event] = []
        self._counts: collections.Counter[str] = collections.Counter()
        Interception(None, self._call, self._backward)

    def begins(self, index: int) -> None:
        if not torch.compiler.is_compiling():
            self._runs[index][len(self._events)] += 1
            if self._inside is not None:
                self._inside.append(index)

    def calls(self, index: int, function: Any) -> Any:
        if torch.compiler.is_compiling():
            return function
        self._stack.append(index)
        is_own_class = isinstance(function, type) and function.__module__ == "__main__"
        return self._describer.remembering(function) if is_own_class else function

    def gives(self, index: int, value: Any) -> Any:
        if torch.compiler.is_compiling():
            return value
        if index in self._stack:  # whatever is above it ended with an exception
            while self._stack.pop() != index:
                pass
        if self._inside is not None:  # a lambda's statement is not, so expressions count too
            self._compiled.add(index)
        self._looks[index] += 1
        if self._looks[index] <= _MOST_LOOKS:
            self._note_devices([value])
            seen = self._describer.describe(value)
            self._values[index] = _in_common(self._values.get(index, seen), seen)
        return value

    def _note_devices(self, values: list[Any]) -> None:
        with torch._C.DisableTorchFunction():
            self._devices |= {v.device.type for v in values if issubclass(type(v), torch.Tensor)}

    def _call(self, name: str, model: Any, run: Callable[[], Any], args: Any, kwargs: Any) -> Any:
        self._counts[name] += 1
        self._note_devices(tree_leaves((args, kwargs)))
        given = self._describer.arguments(args, kwargs, otherwise="None") or ""
        inside = self._inside = []
        try:
            return self._event(label_of(name, self._counts[name]), run, inside, given)
        finally:
            self._compiled.update(inside)
            self._inside = None

    def _backward(self, run: Callable[[], Any], roots: Any) -> Any:
        if not self._counts:
            return run()
        self._counts["backward pass"] += 1
        return self._event(label_of("", self._counts["backward pass"]), run, None)

    def _event(
        self, label: str, run: Callable[[], Any], inside: list[int] | None, given: str = ""
    ) -> Any:
        """Notes one event. `inside` gathers a call's statements; a backward pass has None."""
        stack, modes = (
            tuple(self._spans[index] for index in self._stack),
            writer.modes_in_force(torch),
        )
        try:
            return run()
        finally:
            first = self._spans[inside[0]] if inside else None
            self._events.append(Event(label, inside is None, stack, first, given, modes))

    def observations(self) -> Observations:
        spans = self._spans
        return Observations(
            values={spans[index]: value for index, value in self._values.items()},
            runs={spans[index]: dict(counts) for index, counts in self._runs.items()},
            compiled=frozenset(spans[index] for index in self._compiled),
            devices=frozenset(self._devices),
            events=tuple(self._events),
            evaluations={spans[index]: count for index, count in self._looks.items()},
        )


def _in_common(first: Value, later: Value) -> Value:
    """Returns what two evaluations have in common.

    Tensors of one shape count as alike, whatever they hold.
    """
    if first.kind != later.kind:
        return Value("other")
    if first.kind in ("tensor", "tensors") and first.recipe and first.shape == later.shape:
        later = replace(later, recipe=first.recipe)
    changed = [name for name, value in vars(first).items() if value != getattr(later, name)]
    return replace(first, **dict.fromkeys(changed))  # type: ignore[arg-type]
