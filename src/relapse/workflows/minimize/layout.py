"""Lay source out as `ruff format` would, for the small programs that reducing leaves."""

import ast
import io
import sys
import tokenize
from collections.abc import Iterator
from itertools import groupby

from relapse.workflows.minimize.syntax import WIDTH, Definition, blocks_of

_INDENT = "    "
_LOOSENESS = {
    "*": 1,
    "/": 1,
    "@": 1,
    "+": 2,
    "-": 2,
    "and": 3,
    "or": 3,
    "if": 4,
    "else": 4,
    "for": 5,
}
_Import = ast.Import | ast.ImportFrom
_Change = tuple[int, int, int, str]  # a line, the bytes in it from and to, and their replacement


def formatted(source: str, explode: str = "") -> str:
    """A statement that calls the function `explode` gets a line for each argument."""
    tree = ast.parse(source)
    _sort_imports(tree.body)
    plain = ast.unparse(tree)
    tree = ast.parse(plain)
    lines = [line.encode() for line in plain.split("\n")]
    for number, start, end, text in sorted(_changes(tree, lines), reverse=True):
        line = lines[number - 1]
        lines[number - 1] = line[:start] + text.encode() + line[end:]
    gaps = dict(_blank_lines(tree, 2))
    # Only a string can span lines, and what is inside one must stay as it is.
    strings = (n for n in ast.walk(tree) if isinstance(n, ast.Constant | ast.JoinedStr))
    verbatim = {
        n
        for s in strings
        if s.lineno != s.end_lineno
        for n in range(s.lineno, (s.end_lineno or 0) + 1)
    }
    laid_out: list[str] = []
    for number, line in enumerate(lines, 1):
        laid_out += [""] * gaps.get(number, 0)
        if number in verbatim:
            laid_out.append(line.decode())
        elif explode and f" {explode}(".encode() in line:
            laid_out += _one_per_line(line.decode())
        elif line.strip():
            laid_out += _wrapped(line.decode())
    return "\n".join(laid_out) + "\n"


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
        for before, after in zip(block, block[1:], strict=False):  # noqa: RUF007
            line = (getattr(after, "decorator_list", None) or [after])[0].lineno
            if isinstance(before, Definition) or isinstance(after, Definition):
                yield line, around_definitions
            elif isinstance(before, _Import) and isinstance(after, _Import):
                yield line, int(_section(before) != _section(after))
            elif isinstance(before, _Import) or (
                isinstance(getattr(before, "value", 0), ast.Constant)
                and isinstance(before, ast.Expr)
            ):
                yield line, 1
    for child in ast.iter_child_nodes(node):
        yield from _blank_lines(child, 1)


def _changes(node: ast.AST, lines: list[bytes]) -> Iterator[_Change]:
    """Where `ast.unparse` and ruff spell the same thing differently."""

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
        case ast.Return() | ast.Assign() | ast.For():
            for part in ast.iter_child_nodes(node):
                # The parentheses are the tuple's own if it starts before its first item does.
                if (
                    isinstance(part, ast.Tuple)
                    and part.elts[1:]
                    and part is not getattr(node, "iter", 0)
                ):
                    first, last = part.elts[0], part.elts[-1]
                    enclosed = (
                        part.col_offset < first.col_offset
                        and part.end_col_offset != last.end_col_offset
                    )
                    own = isinstance(part.ctx, ast.Load) or sys.version_info < (3, 11)
                    if enclosed and own and len(lines[node.lineno - 1]) - 2 <= WIDTH:
                        yield from without_brackets(part)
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


def _outline(text: str) -> tuple[list[tuple[int, int]], list[int], list[int]]:
    """The outermost pairs of brackets in one line, and the commas and loosest operators outside."""
    pairs: list[tuple[int, int]] = []
    commas: list[int] = []
    operators: dict[int, list[int]] = {}
    opened: list[int] = []
    in_lambda = False
    for token in list(tokenize.generate_tokens(io.StringIO(f"({text})").readline))[1:-3]:
        word, at = token.string, token.start[1] - 1
        if token.type == tokenize.OP and word in "([{":
            opened.append(at)
        elif token.type == tokenize.OP and word in ")]}":
            start = opened.pop()
            pairs += [(start, at)] if not opened and at > start + 1 else []
        elif not opened and word in ("lambda", ":"):
            in_lambda = word == "lambda"
        elif not opened and word == "," and not in_lambda:
            commas.append(at)
        elif not opened and word in _LOOSENESS and at and text[at + len(word)] == " ":
            operators.setdefault(_LOOSENESS[word], []).append(at)
    return pairs, commas, operators.get(max(operators, default=0), [])


def _wrapped(line: str, *, enclosed: bool = False) -> list[str]:
    """Split at the last bracket that makes it fit. Inside brackets, operators will do too."""
    if len(line) <= WIDTH:
        return [line]
    text = line.lstrip()
    indent = line[: len(line) - len(text)]
    pairs, _, operators = _outline(text)
    if enclosed and operators:
        parts = (text[a:b] for a, b in zip([0, *operators], [*operators, None], strict=True))
        return [row for part in parts for row in _split_at_bracket(indent, part.rstrip())]
    lead = next(
        (
            text[: at + len(word)]
            for word in ("return ", " = ")
            if 0 <= (at := text.find(word)) < min((pair[0] for pair in pairs), default=len(text))
        ),
        "",
    )
    if lead and not enclosed and operators[1:]:
        rows = _wrapped(indent + _INDENT + text[len(lead) :], enclosed=True)
        return [f"{indent}{lead}(", *rows, f"{indent})"]
    return _split_at_bracket(indent, text)


def _split_at_bracket(indent: str, text: str) -> list[str]:
    pairs, _, _ = _outline(text)
    if len(indent + text) <= WIDTH or not pairs:
        return [indent + text]
    fitting = [pair for pair in pairs if len(indent) + pair[0] < WIDTH]
    start, end = (fitting or pairs[:1])[-1]
    inner, body = indent + _INDENT, text[start + 1 : end]
    _, commas, operators = _outline(body)
    is_call = start > 0 and (text[start - 1].isalnum() or text[start - 1] in "_)]")
    is_comprehension = any(body[at:].startswith("for ") for at in operators)
    listed = not is_comprehension and (commas or (not is_call and text[start] != "("))
    if listed and (len(inner + body) > WIDTH or not is_call):
        rows = _items(inner, body)
    else:
        rows = _wrapped(inner + body, enclosed=True)
    closing = _split_at_bracket(indent, "_" + text[end + 1 :])
    closing[0] = closing[0].replace("_", text[end], 1)
    return [indent + text[: start + 1], *rows, *closing]


def _items(indent: str, listed: str) -> list[str]:
    _, commas, _ = _outline(listed)
    cuts = zip([-1, *commas], [*commas, None], strict=True)
    items = [item for start, end in cuts if (item := listed[start + 1 : end].strip())]
    return [row for item in items for row in _wrapped(f"{indent}{item},", enclosed=True)]


def _one_per_line(statement: str) -> list[str]:
    opening, _, arguments = statement.partition("(")
    return [f"{opening}(", *_items(_INDENT, arguments[:-1]), ")"]
