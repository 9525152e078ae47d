"""Break a line of Python that is too long, much as `ruff format` does."""

import io
import re
import tokenize

from relapse.workflows.minimize.syntax import WIDTH

_INDENT = "    "
_LEAD = re.compile(r"return |[\w., ]+ = ")
_OPERATORS = (("*", "/", "@"), ("+", "-"), ("and", "or"), ("if", "else"), ("for",))
_LOOSENESS = {word: level for level, words in enumerate(_OPERATORS) for word in words}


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


def wrapped(line: str, *, enclosed: bool = False) -> list[str]:
    """Split at the last bracket that makes it fit. Inside brackets, operators will do too."""
    if len(line) <= WIDTH:
        return [line]
    text = line.lstrip()
    indent = line[: len(line) - len(text)]
    _, _, operators = _outline(text)
    if enclosed and operators:
        parts = (text[a:b] for a, b in zip([0, *operators], [*operators, None], strict=True))
        return [row for part in parts for row in _split_at_bracket(indent, part.rstrip())]
    if not enclosed and operators[1:] and (found := _LEAD.match(text)):
        lead = found[0]
        rows = wrapped(indent + _INDENT + text[len(lead) :], enclosed=True)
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
        rows = wrapped(inner + body, enclosed=True)
    closing = _split_at_bracket(indent, "_" + text[end + 1 :])
    closing[0] = closing[0].replace("_", text[end], 1)
    return [indent + text[: start + 1], *rows, *closing]


def _items(indent: str, listed: str) -> list[str]:
    _, commas, _ = _outline(listed)
    cuts = zip([-1, *commas], [*commas, None], strict=True)
    items = [item for start, end in cuts if (item := listed[start + 1 : end].strip())]
    return [row for item in items for row in wrapped(f"{indent}{item},", enclosed=True)]


def one_per_line(statement: str) -> list[str]:
    opening, _, arguments = statement.partition("(")
    return [f"{opening}(", *_items(_INDENT, arguments[:-1]), ")"]
