"""These values hold what a script's eager run showed, which edits to the script go by."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Span = tuple[str, int, int, int | None, int | None]
# The expressions whose values are noted, wherever they are read.
SURVEYED = (
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List, ast.Dict, ast.ListComp),
    *(ast.DictComp, ast.GeneratorExp, ast.Tuple),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp),
)


def span_of(node: ast.expr | ast.stmt) -> Span:
    """Names a node in a way that two different Pythons agree on."""
    return type(node).__name__, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


@dataclass(frozen=True)
class Value:
    """Says what an expression came to.

    Whatever changed from one evaluation to the next is left out.
    """

    kind: Literal["tensor", "tensors", "constant", "module", "function", "other"]
    recipe: str | None = None  # an expression that makes one like it
    shape: tuple[int, ...] | None = None
    dtype: str | None = None  # "float32"
    length: int | None = None  # of something that can be indexed from 0
    callee: int | None = None  # the first line of the script's function that a call to it runs
    bound: bool = False  # that function is handed a `self`
    chain: bool = False  # an nn.Sequential


@dataclass(frozen=True)
class Event:
    """Records a compiled call, or a backward pass after one."""

    label: str  # as a failure names it: "call 2 of forward"
    is_backward: bool
    stack: tuple[Span, ...]  # the calls in progress, outermost first
    first: Span | None  # the first statement of the script that it ran
    arguments: str = ""  # like a call's own, as source
    modes: tuple[str, ...] = ()  # what was in force, such as "torch.no_grad()"


@dataclass(frozen=True, kw_only=True)
class Observations:
    values: Mapping[Span, Value] = field(default_factory=dict)
    # How often each statement began, by the number of events that were over by then.
    runs: Mapping[Span, Mapping[int, int]] = field(default_factory=dict)
    compiled: frozenset[Span] = frozenset()  # what ran inside a compiled call
    events: tuple[Event, ...] = ()
    evaluations: Mapping[Span, int] = field(default_factory=dict)  # of each expression
    devices: frozenset[str] = frozenset()  # the types of those that its tensors were on
    finished: bool = False  # the script ran to its end
