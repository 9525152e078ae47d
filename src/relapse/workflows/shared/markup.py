"""This module writes Markdown in which other people's text stays text."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from relapse.model.text import plain

_SPECIAL = re.compile(r"[\\`*\[\]<>|~&$#@!]|(?<![^\W_])_|_(?![^\W_])")
_CODE_SPAN = re.compile(r"`([^`]+)`")


def text(words: str) -> str:
    """Escapes words onto one line, so that they can stand in a table or a list."""
    return _SPECIAL.sub(r"\\\g<0>", re.sub(r"\s+", " ", plain(words)))


def code(words: str) -> str:
    line = " ".join(plain(words).split())
    fence = _longer_fence(line, 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`" if line else ""


def prose(words: str) -> str:
    """Escapes words as `text` does, but what its author put in backticks is code."""
    parts = _CODE_SPAN.split(words)
    return "".join(code(part) if index % 2 else text(part) for index, part in enumerate(parts))


def block(source: str, language: str = "") -> str:
    fence = _longer_fence(source, 3)
    return f"{fence}{language}\n{plain(source)}\n{fence}"


def link(label: str, address: str) -> str:
    """Returns a link, or the label alone.

    `label` is Markdown already. Only the web and relative paths are linked to.
    """
    if not re.match(r"https?://|\.\.?/", address):
        return label
    return f"[{label}]({quote(plain(address), safe=':/?#=&%+')})"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Returns the lines of a table.

    The cells are Markdown already. A bar ends a cell even inside code, unless it is escaped.
    """

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in cells) + " |"

    return [line(headings), "|" + "---|" * len(headings), *map(line, rows)]


def _longer_fence(words: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", words))])
