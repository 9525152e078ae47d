"""Lay source out as `ruff format` would, for the small programs that reducing leaves."""

import ast
import sys
from collections.abc import Iterator
from itertools import groupby, pairwise

from relapse.workflows.minimize.spelling import respelled
from relapse.workflows.minimize.syntax import Definition, blocks_of, first_line
from relapse.workflows.minimize.wrapping import one_per_line, wrapped

_Import = ast.Import | ast.ImportFrom


def formatted(source: str, explode: str = "") -> str:
    """A statement that calls the function `explode` gets a line for each argument."""
    tree = ast.parse(source)
    _sort_imports(tree.body)
    unparsed = ast.unparse(tree)
    tree = ast.parse(unparsed)
    gaps, verbatim = dict(_blank_lines(tree, 2)), set(_lines_inside_strings(tree))
    laid_out: list[str] = []
    for number, line in enumerate(respelled(unparsed), 1):
        laid_out += [""] * gaps.get(number, 0)
        if number in verbatim:
            laid_out.append(line)
        elif explode and f" {explode}(" in line:
            laid_out += one_per_line(line)
        elif line.strip():
            laid_out += wrapped(line)
    return "\n".join(laid_out) + "\n"


def _lines_inside_strings(tree: ast.Module) -> Iterator[int]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant | ast.JoinedStr) and node.lineno != node.end_lineno:
            yield from range(node.lineno, (node.end_lineno or 0) + 1)


def count_lines(source: str) -> int:
    return sum(bool(line.strip()) for line in source.splitlines())


def _module_of(statement: _Import) -> str:
    return getattr(statement, "module", None) or statement.names[0].name


def _section(statement: _Import) -> int:
    package = _module_of(statement).partition(".")[0]
    return {"__future__": 0, "relapse": 3}.get(package, 2 - (package in sys.stdlib_module_names))


def _sort_imports(body: list[ast.stmt]) -> None:
    ordered: list[ast.stmt] = []
    for _, run in groupby(body, key=lambda statement: isinstance(statement, _Import)):
        imports: dict[str, _Import] = {}
        for statement in run:
            if isinstance(statement, ast.Import):
                imports |= {ast.dump(alias): ast.Import([alias]) for alias in statement.names}
            elif isinstance(statement, ast.ImportFrom):
                statement.names.sort(
                    key=lambda a: (not a.name.isupper(), a.name[0].islower(), a.name.lower())
                )
                imports[ast.dump(statement)] = statement
            else:
                ordered.append(statement)
        ordered += sorted(
            imports.values(),
            key=lambda s: (_section(s), isinstance(s, ast.ImportFrom), _module_of(s).lower()),
        )
    body[:] = ordered


def _blank_lines(node: ast.AST, around_definitions: int) -> Iterator[tuple[int, int]]:
    """How many go before which line."""
    for block in blocks_of(node):
        for before, after in pairwise(block):
            line = first_line(after)
            if isinstance(before, Definition) or isinstance(after, Definition):
                yield line, around_definitions
            elif isinstance(before, _Import) and isinstance(after, _Import):
                yield line, int(_section(before) != _section(after))
            elif isinstance(before, _Import):
                yield line, 1
    for child in ast.iter_child_nodes(node):
        yield from _blank_lines(child, 1)
