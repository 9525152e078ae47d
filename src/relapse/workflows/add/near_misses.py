"""Finds the smallest changes that make a reduced script's bug vanish, and makes each a control."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from relapse.model.outcome import Answer
from relapse.source import deleting, operators, preparing, syntax
from relapse.source.candidate import Candidate, Edit, size_of
from relapse.workflows.minimize.candidates import Candidates
from relapse.workflows.minimize.passes import values
from relapse.workflows.vary.variations import inputs
from relapse.workflows.vary.variations.variation import Variation

_MOST_TRIED = 12
_MOST_KEPT = 3
_COMPILE_DEFAULTS = {"dynamic": None, "fullgraph": False, "mode": None, "options": None}


@dataclass(frozen=True)
class Switch:
    """Describes a keyword argument of the repro, and the value of it that avoids the bug."""

    control: str
    parameter: str
    default: str  # both as source
    other: str
    wiring: Edit  # makes the script obey the parameter
    change: Edit  # makes it do what the control does


@dataclass(frozen=True)
class Option:
    """Holds options of `compile` that may avoid the bug. They need no change to the repro."""

    control: str
    compile: Mapping[str, object] = field(default_factory=dict)
    workaround: str = ""


def options(program: Candidate) -> Iterator[Option]:
    for compiler in program.compilers:
        for keyword in getattr(program.parent(compiler), "keywords", ()):
            if keyword.arg in _COMPILE_DEFAULTS:
                changed = {keyword.arg: _COMPILE_DEFAULTS[keyword.arg]}
                yield Option(f"no_{keyword.arg}", changed, f"Leave out `{keyword.arg}`.")
    backend = preparing.backend_of(program)
    if backend and backend != "eager":
        below = "eager" if backend == "aot_eager" else "aot_eager"
        yield Option(f"backend_{below}", {"backend": below})


def switches(program: Candidate, candidates: Candidates) -> list[Switch]:
    """Returns the switches that avoid the bug.

    Those that change the least come first, and no two share code or a name.
    """
    by_source: dict[str, Switch] = {}
    for switch in _proposed(program):
        if (source := program.candidate([switch.change])) and source != program.source:
            by_source.setdefault(source, switch)
    working = [
        s
        for s, ok in zip(
            by_source, candidates.threads.map(candidates.works, by_source), strict=True
        )
        if ok
    ]
    nearest = sorted(working, key=lambda source: -size_of(source).nodes)[:_MOST_TRIED]
    chosen: list[Switch] = []
    touched: set[ast.AST] = set()
    outcomes = dict(zip(nearest, candidates.threads.map(candidates.outcome, nearest), strict=True))
    for source, outcome in outcomes.items():
        switch = by_source[source]
        nodes = {n for node in switch.wiring.swaps for n in program.every(ast.expr, node)}
        named = any(switch.control == s.control or switch.parameter == s.parameter for s in chosen)
        if outcome.answer is Answer.ABSENT and nodes.isdisjoint(touched) and not named:
            chosen.append(switch)
            touched |= nodes
    # If there is no better one, a switch will do that makes Dynamo leave the function to eager.
    graphless = [by_source[source] for source, outcome in outcomes.items() if not outcome.failure]
    return chosen[:_MOST_KEPT] or graphless[:1]


def _proposed(program: Candidate) -> Iterator[Switch]:
    taken = {*syntax.names_in(program.tree), "device"}

    def free(wish: str) -> str:
        """Returns an unused name. Most proposals are dropped, so none keeps a name from another."""
        return syntax.Names(taken).like(wish)

    def flag(wish: str) -> str:
        return free(f"with_{wish.strip('_').lower()}")

    def off(name: str, wiring: Edit, change: Edit) -> Switch:
        return Switch(name.replace("with_", "no_", 1), name, "True", "False", wiring, change)

    for keyword in program.every(ast.keyword):
        call, given = program.parent(keyword), ast.unparse(keyword.value)
        if getattr(call, "func", None) in program.compilers or not keyword.arg:
            continue
        if given in ("True", "False"):
            other, name = str(given == "False"), free(keyword.arg)
            control = keyword.arg if given == "False" else f"no_{keyword.arg}"
            wiring, change = (Edit({keyword.value: syntax.expression(t)}) for t in (name, other))
            yield Switch(control, name, given, other, wiring, change)

    for variations in (inputs.dtypes, inputs.sizes):
        parameters = (_as_parameter(one, free(one.kind), program) for one in variations(program))
        yield from islice(filter(None, parameters), 2)

    for node in program.every(ast.Tuple):
        if not node.elts and isinstance(program.parent(node), ast.Call):
            name = free("shape")
            wiring, change = (Edit({node: syntax.expression(t)}) for t in (name, "(2,)"))
            yield Switch("1d", name, "()", "(2,)", wiring, change)

    last_site = program.statement_of(program.sites[-1].call) if program.sites else None
    for change in deleting.delete_statements(program):
        (statement,) = change.swaps
        if (
            isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign)
            and statement is not last_site
        ):
            name = flag("first_call" if program.holds_site(statement) else _gist(statement))
            yield off(name, Edit({statement: ast.If(syntax.load(name), [statement], [])}), change)

    for change in values.skip_operations(program):
        ((operation, operand),) = change.swaps.items()
        assert isinstance(operation, ast.expr) and isinstance(operand, ast.expr)
        if getattr(operation, "func", None) in program.compilers:
            continue
        name = flag(_gist(operation))
        yield off(name, Edit({operation: ast.IfExp(syntax.load(name), operation, operand)}), change)

    for block in program.every(ast.With):
        context, name = block.items[0].context_expr, flag(_gist(block.items[0].context_expr))
        either = ast.IfExp(syntax.load(name), context, syntax.expression("nullcontext()"))
        needed = {program.tree.body[-1]: syntax.statements("from contextlib import nullcontext")}
        yield off(name, Edit({context: either}, needed), Edit({block: block.body}))


def _as_parameter(change: Variation, name: str, program: Candidate) -> Switch | None:
    """Returns the change as a switch, if all that it does is to put one literal for another."""
    swaps: dict[Any, Any] = {old: new for edit in change.edits for old, new in edit.swaps.items()}
    nodes: list[Any] = [node for pair in swaps.items() for node in pair]
    if not all(isinstance(node, ast.AST) and syntax.is_literal(node) for node in nodes):
        return None
    match list(dict.fromkeys(map(ast.unparse, nodes))):
        case [default, other]:
            if _would_become_dynamic(swaps, program):
                flag = syntax.Names(syntax.names_in(program.tree)).like(f"other_{name}")
                either = {old: ast.IfExp(syntax.load(flag), new, old) for old, new in swaps.items()}
                return Switch(change.name, flag, "False", "True", Edit(either), Edit(swaps))
            wiring = Edit(dict.fromkeys(swaps, syntax.load(name)))
            return Switch(change.name, name, default, other, wiring, Edit(swaps))
    return None


def _would_become_dynamic(literals: Iterable[ast.AST], program: Candidate) -> bool:
    """Says whether Dynamo would make a symbol of a parameter that stood for these literals."""
    is_dynamic = any(
        keyword.arg == "dynamic" and ast.unparse(keyword.value) not in ("False", "None")
        for compiler in program.compilers
        for keyword in getattr(program.parent(compiler), "keywords", ())
    )
    compiled = set(program.compiled_code)
    return is_dynamic and any(syntax.holds_numbers(one) and one in compiled for one in literals)


def _gist(node: ast.AST) -> str:
    """Returns one word for what a node does."""
    match node:
        case ast.Assign(targets=[ast.Subscript() | ast.Attribute()]):
            return "assignment"
        case ast.Expr(value=value) | ast.Assign(value=value):
            return _gist(value)
        case ast.Call(func=called):
            return syntax.last_name(called) or "call"
        case ast.BinOp() | ast.UnaryOp() | ast.AugAssign() | ast.Subscript():
            return operators.usual_name(operators.name_in_source(node)) or "step"
    return "step"
