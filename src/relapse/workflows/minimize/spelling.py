"""Quotes, brackets and spaces, where `ast.unparse` and `ruff format` disagree."""

import ast
import sys
from collections.abc import Iterator

from relapse.workflows.minimize.syntax import WIDTH

_Change = tuple[int, int, int, str]  # a line, the bytes in it from and to, and their replacement


def respelled(unparsed: str) -> list[str]:
    """Its lines, each where it was."""
    lines = unparsed.encode().split(b"\n")
    for number, start, end, text in sorted(_changes(ast.parse(unparsed), lines), reverse=True):
        line = lines[number - 1]
        lines[number - 1] = line[:start] + text.encode() + line[end:]
    return [line.decode() for line in lines]


def _changes(node: ast.AST, lines: list[bytes]) -> Iterator[_Change]:
    def text_of(part: ast.expr) -> str:
        return lines[part.lineno - 1][part.col_offset : part.end_col_offset].decode()

    def replace(part: ast.expr, text: str) -> _Change:
        return part.lineno, part.col_offset, part.end_col_offset or 0, text

    def without_brackets(part: ast.expr) -> Iterator[_Change]:
        start, end = part.col_offset, part.end_col_offset or 0
        yield from ((part.lineno, start, start + 1, ""), (part.lineno, end - 1, end, ""))

    def between(left: ast.expr, right: ast.expr, old: str, new: str) -> Iterator[_Change]:
        at = lines[left.lineno - 1].find(old.encode(), left.end_col_offset, right.col_offset)
        yield from [(left.lineno, at, at + len(old), new)] if at >= 0 else []

    if isinstance(node, ast.expr) and node.lineno != node.end_lineno:
        return
    match node:
        case ast.Constant(value=str(value)) if value.count('"') <= value.count("'"):
            if not text_of(node).startswith('"""'):
                yield replace(node, _double_quoted(value))
        case ast.Constant(value=float()):
            yield replace(node, text_of(node).replace("e+", "e"))
        case ast.JoinedStr():
            if (text := text_of(node)).count("'") == 2 and '"' not in text:
                yield replace(node, text.replace("'", '"'))
            return
        case ast.Call(args=[ast.GeneratorExp() as only], keywords=[]):
            if text_of(node).endswith(f"({text_of(only)})"):
                yield from without_brackets(only)
        case ast.Lambda() if text_of(node).startswith("lambda :"):
            yield node.lineno, node.col_offset + 6, node.col_offset + 7, ""
        case ast.BinOp(left, ast.Pow(), right) if _is_simple(left) and _is_simple(right):
            yield from between(left, right, " ** ", "**")
        case ast.Slice(lower, upper, None) if not all(_is_bare(b) for b in (lower, upper)):
            if lower and upper:
                yield from between(lower, upper, ":", " : ")
            else:
                at = node.col_offset + 1 if upper else (node.end_col_offset or 0) - 1
                yield node.lineno, at, at, " "
        case ast.Return() | ast.Assign() | ast.For() if len(lines[node.lineno - 1]) <= WIDTH + 2:
            for part in ast.iter_child_nodes(node):
                if part is not getattr(node, "iter", None) and _is_enclosed_tuple(part):
                    yield from without_brackets(part)  # type: ignore[arg-type]
    for child in ast.iter_child_nodes(node):
        yield from _changes(child, lines)


def _double_quoted(text: str) -> str:
    if "\\" in text[:-1] and text.isprintable() and '"' not in text and text[-1] != "\\":
        return f'r"{text}"'
    inside = repr(text + "\"'")[1:-4]  # with both kinds of quote in it, repr escapes the single
    return '"' + inside.replace("\\'", "'").replace('"', '\\"') + '"'


def _is_simple(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute | ast.UnaryOp):
        node = node.value if isinstance(node, ast.Attribute) else node.operand
    return isinstance(node, ast.Name | ast.Constant)


def _is_bare(bound: ast.expr | None) -> bool:
    return isinstance(getattr(bound, "operand", bound), ast.Name | ast.Constant | None)


def _is_enclosed_tuple(node: ast.AST) -> bool:
    """From Python 3.11 on, `ast.unparse` puts no brackets around a target."""
    if not (isinstance(node, ast.Tuple) and node.elts[1:]):
        return False
    return isinstance(node.ctx, ast.Load) or sys.version_info < (3, 11)
