"""Answers questions about Python syntax, and builds it, where `ast` leaves that to its user."""

import ast
import builtins
import copy
import keyword
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import TypeVar, cast

from relapse.model.parsing import parse

N = TypeVar("N", bound=ast.AST)
T = TypeVar("T")

Function = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom
Definition = Function | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Scope = Definition | ast.Lambda | Comprehension

BUILTINS = frozenset({*dir(builtins), "__file__"})
WIDTH = 100


def expression(text: str) -> ast.expr:
    return cast(ast.Expr, parse(f"({text})").body[0]).value


def statements(text: str) -> list[ast.stmt]:
    return parse(text).body


def assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value, lineno=0)


def load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def method_call(receiver: ast.expr, name: str) -> ast.expr:
    return ast.Call(ast.Attribute(receiver, name, ast.Load()), [], [])


def spread(name: str | None, value: ast.expr) -> list[ast.keyword]:
    """Returns the argument `name=value` or, with no name, those that `**{...}` stands for."""
    keys = [str(getattr(key, "value", "")) for key in getattr(value, "keys", ())]
    if name is None and isinstance(value, ast.Dict) and all(map(str.isidentifier, keys)):
        return list(map(ast.keyword, keys, value.values))
    return [ast.keyword(name, value)]


def changed(node: N, **fields: object) -> N:
    """Returns a node that shares its other fields with `node`, so that edits to those reach it."""
    return type(node)(**{**vars(node), **fields})


def assigned_name(node: ast.AST) -> str | None:
    """Returns the `x` of a plain `x = ...`."""
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def first_line(statement: ast.stmt) -> int:
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def in_order(node: ast.AST) -> Iterator[ast.AST]:
    """Yields the nodes that `ast.walk` does, in the order of the text."""
    yield node
    for child in ast.iter_child_nodes(node):
        yield from in_order(child)


def interleaved(rows: Iterable[Iterable[T]]) -> Iterator[T]:
    """Yields the first of each, then the second of each, so that a budget is shared among them."""
    return (item for column in zip_longest(*rows) for item in column if item is not None)


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yields the nodes and all below them, down to but not into nested scopes."""
    for node in nodes:
        yield node
        if not isinstance(node, Scope):
            yield from in_scope(ast.iter_child_nodes(node))


def blocks_of(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for name in ("body", "orelse", "finalbody"):
        if isinstance(block := getattr(node, name, None), list) and block:
            yield block


def parameters(function: Function | ast.Lambda) -> list[str]:
    given = function.args
    every = (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg)
    return [parameter.arg for parameter in every if parameter]


def defaults_of(given: ast.arguments) -> dict[ast.arg, ast.expr]:
    """Pairs each parameter that has a default with it, in the order in which they are written."""
    positional = [*given.posonlyargs, *given.args]
    last = positional[len(positional) - len(given.defaults) :]
    pairs = zip([*last, *given.kwonlyargs], [*given.defaults, *given.kw_defaults], strict=True)
    return {parameter: default for parameter, default in pairs if default}


def imports_in(nodes: Iterable[ast.AST]) -> dict[str, str]:
    """Maps each name that these nodes import to what it stands for: "nn" to "torch.nn"."""
    found = {}
    for node in nodes:
        for alias in node.names if isinstance(node, Import) else ():
            name, module = imported_as(alias), getattr(node, "module", None)
            whole = alias.name if alias.asname else name  # `import a.b` binds `a`
            found[name] = f"{module}.{alias.name}" if module else whole
    return found


def may_import_torch(statement: ast.stmt) -> bool:
    """Says whether it imports torch, or a package that is named after it, as torchvision is."""
    return any("torch" in name.partition(".")[0] for name in imports_in([statement]).values())


def dotted(node: ast.AST, imports: Mapping[str, str]) -> str:
    """Returns the full name of something that was imported, and "" for anything else."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value, imports)
        return owner and f"{owner}.{node.attr}"
    return imports.get(node.id, "") if isinstance(node, ast.Name) else ""


def mentions(tree: ast.AST) -> set[str]:
    """Returns the names that code takes from elsewhere, and none that it made up for itself.

    They are its attributes, imports and keywords, and each string that is a name, as an option's
    key is. A comment, a message or a part of a longer name is no mention.
    """
    found: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name) | ast.keyword(arg=str(name)):
                found.update(name.split("."))
            case ast.Constant(value=str(text)) if all(map(str.isidentifier, text.split("."))):
                found.update(text.split("."))
    return found


def mentions_half_precision(tree: ast.AST) -> bool:
    names = mentions(tree)
    autocasts = any("autocast" in name.split("_") for name in names)
    return autocasts or not names.isdisjoint(("float16", "bfloat16", "half"))


def imported_as(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def binds(nodes: Iterable[ast.AST]) -> set[str]:
    """Returns the names that these nodes bind in their own scope."""
    names = set()
    for node in in_scope(nodes):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(imported_as(node))
        elif isinstance(node, Definition | ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names


def declared(nodes: Iterable[ast.AST]) -> set[str]:
    """Returns the names that `global` and `nonlocal` hand to an outer scope."""
    found = (node for node in in_scope(nodes) if isinstance(node, ast.Global | ast.Nonlocal))
    return {name for node in found for name in node.names}


def locals_of(function: Function) -> set[str]:
    return (binds(function.body) - declared(function.body)) | set(parameters(function))


def reads(*nodes: ast.AST) -> set[str]:
    """Returns the names that these nodes, and the scopes in them, need from their own scope."""
    names: set[str] = set()
    for node in in_scope(nodes):
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Store):
                names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            names.update(node.names)
        elif isinstance(node, Function):
            names |= (reads(*node.body) - locals_of(node)) | reads(node.args, *node.decorator_list)
        elif isinstance(node, ast.Lambda):
            names |= (reads(node.body) - set(parameters(node))) | reads(node.args)
        elif isinstance(node, ast.ClassDef):
            names |= reads(*ast.iter_child_nodes(node))
        elif isinstance(node, Comprehension):
            inner = reads(*ast.iter_child_nodes(node)) - binds(node.generators)
            names |= inner | reads(node.generators[0].iter)
    return names


def unbound(tree: ast.Module) -> set[str]:
    made_global = {n for node in ast.walk(tree) if isinstance(node, ast.Global) for n in node.names}
    return reads(tree) - binds(tree.body) - made_global - BUILTINS


def names_in(*nodes: ast.AST) -> set[str]:
    """Returns every variable's name, in any scope."""
    names = set()
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, Definition | ast.alias):
            names |= binds([node])
    return names


def root_name(node: ast.AST) -> str | None:
    """Returns the `a` of `a.b[0].c()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def last_name(node: ast.AST) -> str:
    """Returns the `c` of `a.b.c`."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def is_literal(node: ast.AST) -> bool:
    """Says whether it is a constant as written, which `-1`, `(2, 3)` and `torch.int8` are too."""
    match node:
        case ast.Constant() | ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=ast.Constant()):
            return True
        case ast.Attribute(value=ast.Name(id="torch")):
            return True
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return all(map(is_literal, items))
    return False


def holds_numbers(node: ast.AST) -> bool:
    """Says whether it is a number as written, or a tuple, list or slice of literals with one."""
    match node:
        case ast.Call(func=ast.Name(id="slice"), args=bounds):
            return holds_numbers(ast.Tuple(bounds))
    values = (getattr(inner, "value", None) for inner in ast.walk(node))
    return is_literal(node) and any(type(value) in (int, float) for value in values)


def is_main(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"


def spelled(value: object) -> str:
    """Returns the source of a value, which is a literal or something that can be imported."""
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if callable(value) and hasattr(value, "__name__"):
        return f"{value.__module__}.{value.__name__}".removeprefix("builtins.")
    return repr(value)


def is_reference(node: ast.AST) -> bool:
    """Says whether it only looks something up, as `a.b[0]` does."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        if isinstance(node, ast.Subscript) and not is_literal(node.slice):
            return False
        node = node.value
    return isinstance(node, ast.Name)


def substituted(node: N, values: Mapping[str, ast.expr]) -> N:
    """Returns a copy with these variables replaced.

    One replaced by a name is renamed where it is bound.
    """

    class Substitution(ast.NodeTransformer):
        def visit_Name(self, name: ast.Name) -> ast.expr:
            value = values.get(name.id, name)
            if isinstance(value, ast.Name):
                return ast.Name(value.id, name.ctx)
            return copy.deepcopy(value)

        def generic_visit(self, inner: ast.AST) -> ast.AST:
            if isinstance(inner, Definition):
                inner.name = getattr(values.get(inner.name), "id", inner.name)
            elif isinstance(inner, ast.arg):
                inner.arg = getattr(values.get(inner.arg), "id", inner.arg)
            return super().generic_visit(inner)

    result: N = Substitution().visit(copy.deepcopy(node))
    return result


class Names:
    """Hands out variable names that are not yet taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {*taken, *BUILTINS}

    def like(self, wish: str) -> str:
        stem = f"{wish}_" if keyword.iskeyword(wish) else stem_of(wish)
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def stem_of(name: str) -> str:
    stem, _, number = name.rpartition("_")
    return stem if stem and number.isdigit() else name
