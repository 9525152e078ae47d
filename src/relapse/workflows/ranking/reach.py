"""This module finds, in a file's source, the code that is compiled."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from relapse.source import syntax

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPILERS = ("compile", "export")


def compiled_code(tree: ast.Module, function: str = "") -> list[ast.AST]:
    """Lists what the file compiles, and all of its own code that this names.

    If the file defines `function`, only that one is followed.
    """
    named = [n for n in ast.walk(tree) if isinstance(n, _DEFINITIONS) and n.name == function]
    return _reached(tree, named if named and function != "backward" else _compiled(tree))


def code_at(tree: ast.Module, line: int) -> list[ast.AST]:
    """Lists the innermost function that has this line, if there is one."""
    functions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.Lambda))
    around: list[ast.AST] = [n for n in functions if n.lineno <= line <= (n.end_lineno or 0)]
    return around[-1:]


def _compiled(tree: ast.Module) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and syntax.last_name(node.func) in _COMPILERS:
            yield from node.args[:1] or [node.func]  # as in `model.compile()`
        elif isinstance(node, _DEFINITIONS):
            called = (one.func if isinstance(one, ast.Call) else one for one in node.decorator_list)
            yield from [node] if any(syntax.last_name(one) in _COMPILERS for one in called) else []


def _reached(tree: ast.Module, roots: Iterable[ast.AST]) -> list[ast.AST]:
    bound: dict[str, list[ast.AST]] = defaultdict(list)
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS) and not node.name.startswith(("__", "forward")):
            bound[node.name].append(node)
        elif isinstance(node, ast.Assign):
            for target in (part for whole in node.targets for part in ast.walk(whole)):
                if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store):
                    bound[target.id].append(node.value)
    found = list(roots)
    for root in found:
        parts = list(ast.walk(root))
        own = {part.arg for part in parts if isinstance(part, ast.arg)}
        own |= {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}
        for part in parts:
            if isinstance(part, ast.Name) and part.id not in own:
                found += bound.pop(part.id, [])
    return found
