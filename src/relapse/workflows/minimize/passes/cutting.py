"""These two passes make the big cuts: they end a compiled function early, and begin it late.

Each gives a list of cuts that go ever deeper, so that a bisection finds the deepest good one. They
work best on a function whose helpers and modules have been inlined.
"""

import ast
from collections.abc import Iterator
from functools import reduce

from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit
from relapse.workflows.minimize.passes.values import hoisted

_WORTH_CUTTING = 5  # statements


def compiled_functions(program: Candidate) -> list[ast.FunctionDef]:
    roots = dict.fromkeys(site.root for site in program.sites)
    return [root for root in roots if root and len(_steps(root.body)) >= _WORTH_CUTTING]


def _steps(block: list[ast.stmt]) -> list[ast.stmt]:
    """Returns the statements in the order in which they run, looking into `with` blocks."""
    return [step for s in block for step in (_steps(s.body) if isinstance(s, ast.With) else [s])]


def _crossing(steps: list[ast.stmt], cut: int) -> dict[str, ast.Name]:
    """Returns the variables made before the cut and read after it, each with its first read."""
    waiting = syntax.binds(steps[:cut])
    crossing: dict[str, ast.Name] = {}
    for step in steps[cut:]:
        for node in syntax.in_order(step):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in waiting:
                crossing.setdefault(node.id, node)
        if isinstance(step, ast.Assign):
            waiting -= syntax.binds([step])
    return crossing


def end_early(program: Candidate, function: ast.FunctionDef) -> list[Iterator[Edit]]:
    """Cuts off the function's end, and returns every tensor that the end would have read."""
    steps = _steps(function.body)

    def at(cut: int) -> Iterator[Edit]:
        crossing = _crossing(steps, cut).items()
        live = [syntax.load(n) for n, read in crossing if program.value(read).kind == "tensor"]

        def returning(value: ast.expr | None) -> dict[ast.AST, list[ast.stmt]]:
            return {step: [] for step in steps[cut:]} | {steps[cut]: [ast.Return(value)]}

        if not live:
            yield Edit(returning(None))
            return
        yield Edit(returning(ast.Tuple(live, ast.Load()) if live[1:] else live[0]))
        # A plain sum of a softmax or a norm has no gradient to speak of.
        sums = [syntax.method_call(syntax.method_call(tensor, "sin"), "sum") for tensor in live]
        loss = returning(reduce(lambda left, right: ast.BinOp(left, ast.Add(), right), sums))
        yield Edit(loss)
        if shortcut := _straight_to_backward(program, function):
            yield Edit(loss | shortcut)

    return [at(cut) for cut in range(len(steps) - 1, 0, -1)]


def _straight_to_backward(
    program: Candidate, function: ast.FunctionDef
) -> dict[ast.AST, list[ast.stmt]]:
    """Calls backward on what the function returns, in place of the script's own loss."""
    if len(program.sites) < 2:
        return {}
    forward, backward = program.sites[-2:]
    if forward.root is not function or not backward.is_backward:
        return {}
    first, last = (program.statement_of(site.call) for site in (forward, backward))
    between = (s for s in program.every(ast.stmt) if first.lineno < s.lineno <= last.lineno)
    gone: dict[ast.AST, list[ast.stmt]] = {statement: [] for statement in between}
    return gone | {first: [ast.Expr(syntax.method_call(forward.call, "backward"))]}


def begin_late(program: Candidate, function: ast.FunctionDef) -> list[Iterator[Edit]]:
    """Cuts off the function's beginning, and hands the rest fresh values like those it made."""
    steps = _steps(function.body)

    def at(cut: int) -> Iterator[Edit]:
        names = program.new_names()
        outside: list[ast.stmt] = []
        inside: list[ast.stmt] = []
        for name, read in _crossing(steps, cut).items():
            value = program.value(read)
            if value.recipe and value.kind == "constant":
                inside += syntax.statements(f"{name} = {value.recipe}")
            elif value.recipe and value.kind != "module":
                fresh = names.like(name)
                outside += syntax.statements(f"{fresh} = {value.recipe}")
                inside.append(syntax.assign(name, syntax.load(fresh)))
        effects = {step: () for step in steps[:cut] if not syntax.binds([step])}
        yield Edit(effects, {**hoisted(program, function, outside), steps[cut]: inside})

    return [at(cut) for cut in range(1, len(steps))]
