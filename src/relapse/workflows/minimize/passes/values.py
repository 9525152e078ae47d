"""These passes make values simpler: fresh tensors, constants, fewer operations, smaller sizes."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit

_FACTORIES = {"randn", "rand", "randint", "zeros", "ones", "tensor", "full", "arange", "eye"}
_OPERATIONS = ast.Call | ast.BinOp | ast.UnaryOp | ast.Subscript | ast.Compare | ast.IfExp


def hoisted(
    program: Candidate, node: ast.AST, definitions: Sequence[ast.stmt]
) -> dict[ast.stmt, Sequence[ast.stmt]]:
    """Places definitions at the top level, before the statement that holds `node`.

    A tensor that was made inside a compiled call would not be an input of its graph.
    """
    return {
        next(s for s in program.tree.body if s in (node, *program.ancestors(node))): definitions
    }


def _is_fresh(program: Candidate, node: ast.AST) -> bool:
    """Says whether it is a recipe already, such as `torch.randn(2, 3).permute(1, 0)`."""
    if isinstance(node, ast.Tuple | ast.List):
        return all(syntax.is_literal(item) or _is_fresh(program, item) for item in node.elts)
    if isinstance(node, ast.Dict):
        return _is_fresh(program, ast.Tuple(node.values, ast.Load()))
    if not isinstance(node, ast.Call):
        return False
    if not all(map(syntax.is_literal, [*node.args, *(k.value for k in node.keywords)])):
        return False
    if syntax.last_name(node.func) in {owner.name for owner in program.every(ast.ClassDef)}:
        return True
    if name := program.dotted(node.func):
        return name.removeprefix("torch.") in _FACTORIES or name.startswith("torch.nn.")
    chained = isinstance(node.func, ast.Attribute) and node.func.attr in ("permute", "eval", "to")
    return chained and _is_fresh(program, node.func.value)  # type: ignore[attr-defined]


def _replaceable(program: Candidate) -> list[ast.expr]:
    """Returns the expressions outside any custom backward.

    One that ignores its gradient meets bugs of its own.
    """
    nodes = program.every(ast.expr)
    return [node for node in nodes if getattr(program.function_of(node), "name", "") != "backward"]


def use_fresh_inputs(program: Candidate) -> Iterator[Edit]:
    """Makes each tensor and object on the spot, outside compiled code."""
    for node in _replaceable(program):
        value = program.value(node)
        if not value.recipe or value.kind == "constant" or program.is_compiled(node):
            continue
        # Another object like it would not do where the script goes on to use or change this one.
        owner = syntax.is_reference(node) and isinstance(program.parent(node), ast.Attribute)
        if isinstance(node, ast.Name) or owner or program.holds_site(node):
            continue
        if not _is_fresh(program, node):
            yield Edit({node: syntax.expression(value.recipe)})


def use_fresh_members(program: Candidate) -> Iterator[Edit]:
    """Makes `self.weight` or `model.head` a variable of its own, so that its owner can go."""
    uses: dict[tuple[ast.AST | None, str], list[ast.expr]] = defaultdict(list)
    for node in program.every(ast.expr):
        value = program.value(node)
        wanted = value.recipe and value.kind in ("tensor", "module") and program.is_compiled(node)
        if wanted and syntax.is_reference(node) and not isinstance(node, ast.Name):
            owner = program.value(node.value)  # type: ignore[attr-defined]
            if owner.kind != "tensor":
                uses[program.function_of(node), ast.unparse(node)].append(node)
    names = program.new_names()
    for nodes in uses.values():
        key = getattr(getattr(nodes[0], "slice", None), "value", None)
        wish = syntax.last_name(nodes[0]) or (key if str(key).isidentifier() else None)
        yield _from_outside(program, nodes, names.like(str(wish or program.value(nodes[0]).kind)))


def use_fresh_intermediates(program: Candidate) -> Iterator[Edit]:
    names = program.new_names()
    for node in _replaceable(program):
        value = program.value(node)
        if not (isinstance(node, _OPERATIONS) and value.recipe and program.is_compiled(node)):
            continue
        parent = program.parent(node)
        if value.kind in ("tensor", "tensors") and not isinstance(parent, ast.Expr | ast.Return):
            yield _from_outside(program, [node], names.like(syntax.assigned_name(parent) or "x"))


def _from_outside(program: Candidate, nodes: list[ast.expr], name: str) -> Edit:
    definition = syntax.statements(f"{name} = {program.value(nodes[0]).recipe}")
    return Edit(dict.fromkeys(nodes, syntax.load(name)), hoisted(program, nodes[0], definition))


def fold_constants(program: Candidate) -> Iterator[Edit]:
    for node in program.every(ast.expr):
        value = program.value(node)
        if value.kind != "constant" or not value.recipe or syntax.is_literal(node):
            continue
        acts = any(map(program.has_effect, program.every(ast.Call, node)))
        is_action = isinstance(program.parent(node), ast.Expr) or (acts and value.recipe == "None")
        if not (is_action or program.holds_site(node)):
            yield Edit({node: syntax.expression(value.recipe)})


def skip_operations(program: Candidate) -> Iterator[Edit]:
    """Puts an operand in its operation's place: `x` for `x.relu()`, `net` for `net.eval()`."""
    for node in program.every(ast.expr):
        value = program.value(node)
        if not isinstance(node, _OPERATIONS) or node in program.site_calls:
            continue
        if isinstance(node, ast.IfExp):  # a branch will do, whatever kind of value it has
            yield from (Edit({node: b}, note=ast.unparse(b)) for b in (node.body, node.orelse))
            continue
        operands = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Call):
            operands = [getattr(node.func, "value", node), *node.args]
        # Code that only Dynamo ran, such as a branch of `cond`, has left no values.
        unseen = not program.runs(program.statement_of(node))
        for operand in operands:
            if operand is node or not isinstance(operand, ast.expr) or program.dotted(operand):
                continue
            alike = (
                value.kind not in ("other", "constant")
                and program.value(operand).kind == value.kind
            )
            if alike or unseen:
                yield Edit({node: operand}, note=ast.unparse(operand))


def shrink_sizes(program: Candidate) -> Iterator[Edit]:
    """Shrinks equal numbers together, and then their multiples, since sizes must agree."""
    numbers: dict[int, list[ast.Constant]] = defaultdict(list)
    for node in program.every(ast.Constant):
        if type(node.value) is int and node.value > 2:
            numbers[node.value].append(node)
    for number in sorted(numbers, reverse=True):
        multiples = [(node, n) for n, nodes in numbers.items() if n % number == 0 for node in nodes]
        for smaller in sorted(
            {2, 4, 8, number // 2} & set(range(2, min(number, 9))) | {number // 2} - {1}
        ):
            yield Edit(dict.fromkeys(numbers[number], ast.Constant(smaller)), note=f"{smaller}")
            if len(multiples) > len(numbers[number]):
                scaled = {node: ast.Constant(n // number * smaller) for node, n in multiples}
                yield Edit(scaled, note=f"multiples of {number} to {smaller}")
