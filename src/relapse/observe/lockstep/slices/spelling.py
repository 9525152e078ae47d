"""This module writes some steps of a graph as a function, much as a person would."""

import ast
import collections
import itertools
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.fx import Node

from relapse.observe.lockstep.slices.anatomy import Anatomy, Steps
from relapse.source import operators, syntax, writer

_SIGNS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "matmul": "@",
    "and": "&",
    "or": "|",
    "xor": "^",
    "lshift": "<<",
    "rshift": ">>",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}
_PREFIXES = {operator.neg: "-", operator.pos: "+", operator.invert: "~"}
_PUBLIC = (torch, torch.nn.functional, torch.linalg, torch.fft, torch.special)
_PATH = re.compile(r"^[lg]_(.*_(parameters|buffers)_|self_)?")
_LITERALS = (bool, int, float, complex, str, type(None), type(...))
_SETTINGS = (torch.dtype, torch.memory_format, torch.layout)
_ROOM = syntax.WIDTH - 12  # for a statement, which may yet be indented three times
_LONGEST_NAME = 16


class Unspellable(Exception):
    """This is raised for a value of a graph that no source can make."""


def short_name(node: Node) -> str:
    """Names a node without the path that Dynamo gives an input: `weight`, and not `l_self_…`."""
    words = _PATH.sub("", node.name).strip("_").split("_")
    while len(words) > 1 and (words[-1].isdigit() or len("_".join(words)) > _LONGEST_NAME):
        words.pop(-1 if words[-1].isdigit() else 0)
    name = "_".join(words)
    return name if name.isidentifier() else "x"


class FunctionSpelling:
    """This spells the function of some steps.

    `names` has the variable or the expression for each node, and `sizes` replaces whole numbers.
    """

    def __init__(
        self, anatomy: Anatomy, names: Mapping[Node, str], sizes: Mapping[int, int]
    ) -> None:
        self.imports: set[str] = set()
        self._anatomy, self._names, self._sizes = anatomy, names, sizes

    def body(self, steps: Steps, returned: Sequence[Node]) -> list[str]:
        anatomy, lines = self._anatomy, list[str]()
        mentions = [leaf for step in steps for leaf in _nodes_in((step.args, step.kwargs))]
        uses = collections.Counter(self._names.get(node) for node in (*mentions, *returned))
        # Only these may be written inside the statement that reads them.
        once = {
            self._names[s] for s in steps if uses[self._names[s]] == 1 and not anatomy.writes[s]
        }
        ending = [f"return {', '.join(self._names[node] for node in returned)}"] if returned else []
        groups = [(m, list(g)) for m, g in itertools.groupby(steps, anatomy.modes.__getitem__)]
        for at, (modes, group) in enumerate(groups, 1):
            own = [line for s in group for line in self._statements(s, uses[self._names[s]] > 0)]
            own = _joined(own + ending if at == len(groups) else own, once)
            entered = ", ".join(modes.entered_from(anatomy.outer_modes))
            lines += [writer.block(f"with {entered}", own)] if entered else own
        return lines

    def value(self, value: Any) -> str:
        if isinstance(value, Node):
            return self._names.get(value) or self.value(self._anatomy.constants[value])
        if isinstance(value, list):
            return f"[{', '.join(map(self.value, value))}]"
        if isinstance(value, tuple):
            return f"({''.join(f'{self.value(item)}, ' for item in value)})"
        if isinstance(value, dict):
            return f"{{{', '.join(f'{k!r}: {self.value(v)}' for k, v in value.items())}}}"
        if isinstance(value, slice):
            return f"slice{self.value((value.start, value.stop, value.step))}"
        if isinstance(value, torch.device):
            return f"torch.device({str(value)!r})" if value.index else repr(value.type)
        if type(value) is int:
            return str(self._sizes.get(value, value))
        if isinstance(value, (*_LITERALS, *_SETTINGS)):
            return syntax.spelled(value)
        if isinstance(value, torch._ops.OperatorBase):
            return self._function(value)
        raise Unspellable(type(value).__name__)

    def _statements(self, step: Node, is_read: bool) -> Iterator[str]:
        name, spelled = self._names[step], operators.spelled_name(step.target)
        is_pythons = getattr(step.target, "__module__", "") == "_operator"
        if step.target is operator.setitem:
            yield f"{self._item(*step.args[:2])} = {self.value(step.args[2])}"
        elif is_pythons and spelled[0] == "i" and spelled[1:] in _SIGNS:
            target = self.value(step.args[0])
            yield f"{target} {_SIGNS[spelled[1:]]}= {self.value(step.args[1])}"
            yield from [f"{name} = {target}"] if is_read else []
        else:
            expression = self._expression(
                step, _SIGNS.get(spelled.rstrip("_")) if is_pythons else None
            )
            yield f"{name} = {expression}" if is_read else expression

    def _expression(self, step: Node, sign: str | None) -> str:
        if step.target is operator.getitem:
            return self._item(*step.args)
        given = [self.value(argument) for argument in step.args]
        if sign:
            return f"({given[0]}) {sign} ({given[1]})"
        if step.target in _PREFIXES:
            return f"{_PREFIXES[step.target]}{given[0]}"
        if step.target is getattr:
            return f"{given[0]}.{step.args[1]}"
        given += [f"{keyword}={self.value(value)}" for keyword, value in step.kwargs.items()]
        if step.op == "call_method":
            return f"{given[0]}.{step.target}({', '.join(given[1:])})"
        return f"{self._function(step.target)}({', '.join(given)})"

    def _item(self, container: Any, index: Any) -> str:
        def part(one: Any) -> str:
            if not isinstance(one, slice):
                return self.value(one)
            bounds = (one.start, one.stop, one.step)
            return ":".join("" if b is None else self.value(b) for b in bounds).removesuffix(":")

        is_several = isinstance(index, tuple) and index
        parts = "".join(f"{part(one)}, " for one in index) if is_several else part(index)
        return f"{self.value(container)}[{parts}]"

    def _function(self, function: Any) -> str:
        if not callable(function):
            raise Unspellable(str(function))
        name = operators.spelled_name(function)
        for module in _PUBLIC:
            own = name.removeprefix(f"{module.__name__.rpartition('.')[2]}_")  # as in linalg_norm
            if vars(module).get(own) is function:
                return f"{module.__name__}.{own}"
        path: str = torch.fx.node._get_qualified_name(function)
        if not path.startswith("torch.") and "." in path:
            self.imports.add(f"import {path.rpartition('.')[0]}")
        return path


def _nodes_in(arguments: Any) -> list[Node]:
    found: list[Node] = []
    torch.fx.map_arg(arguments, found.append)
    return found


def _joined(lines: Sequence[str], once: set[str]) -> list[str]:
    """Writes each value that only the next statement reads inside that one, while it fits."""
    done: list[ast.stmt] = []
    for statement in syntax.statements("\n".join(lines)):
        while done and (name := syntax.assigned_name(done[-1])) in once:
            if name in syntax.binds([statement]) or name not in syntax.reads(statement):
                break
            merged = syntax.substituted(statement, {name: done[-1].value})  # type: ignore[attr-defined]
            if len(ast.unparse(merged)) > _ROOM:
                break
            statement = merged
            done.pop()
        done.append(statement)
    return [ast.unparse(statement) for statement in done]
