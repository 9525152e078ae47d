"""This module formats source, by way of ruff."""

import ast
import re
import subprocess
import sys

from relapse.model.errors import RelapseError
from relapse.source.syntax import WIDTH

_WIDEST = 320  # that ruff allows
_COMPOUND = re.compile(
    r"\s*(@|(async|def|class|if|elif|else|for|while|with|try|except|finally)\b|(match|case) .*:)"
)


def formatted(source: str, width: int = WIDTH) -> str:
    """Formats source and sorts its imports.

    A trailing comma keeps a call's arguments a line each.
    """
    settings = ("--isolated", "--no-cache", "--quiet", f"--line-length={width}")
    ours = "--config=lint.isort.known-first-party = ['relapse']"
    for action in (("check", "--select=I001", "--fix-only", ours), ("format",)):
        command = [sys.executable, "-m", "ruff", *action, *settings, "-"]
        done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise RelapseError(f"ruff could not format a script: {done.stderr.strip()}")
        source = done.stdout
    return source


def fitted(source: str, most: int, *, squeezed: bool = True) -> str | None:
    """Returns the source in the plainest layout of at most so many lines, if there is one.

    Only if it may be `squeezed` do statements share a line.
    """
    for width in (WIDTH, _WIDEST):
        if count_lines(text := formatted(source, width)) <= most:
            return text
    if not squeezed:
        return None
    lines = [line for line in ast.unparse(ast.parse(source)).split("\n") if line.strip()]
    while len(lines) > most:
        joins = (at for at in range(1, len(lines)) if _can_join(lines, at))
        at = min(joins, key=lambda at: len(lines[at - 1] + lines[at].strip()), default=0)
        if not at:
            return None
        first, second = lines[at - 1], lines[at].strip()
        lines[at - 1 : at + 1] = [f"{first} {second}" if first[-1] == ":" else f"{first}; {second}"]
    text = "\n".join(lines) + "\n"
    return text if ast.dump(ast.parse(text)) == ast.dump(ast.parse(source)) else None


def _can_join(lines: list[str], at: int) -> bool:
    """Says whether a simple statement can go after another, or after the header of its block."""
    first, second, following = (*lines[at - 1 : at + 2], "")[:3]
    if _COMPOUND.match(second):
        return False
    if first.endswith(":"):
        return _indent(following) < _indent(second)
    return _indent(first) == _indent(second) and not _COMPOUND.match(first)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def count_lines(source: str) -> int:
    return sum(bool(line.strip()) for line in source.splitlines())
