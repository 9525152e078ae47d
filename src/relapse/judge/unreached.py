"""This module finds out whether a program stopped short of one of its compiled functions.

If it did, the calls that it made do not speak for the whole program.
"""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from relapse.model.failure import Failure, Frame
from relapse.model.parsing import parse
from relapse.model.trace import Compiled, Entered, Trace

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_NOT_TORCH = {"re", "regex", "py_compile", "builtins"}


def unreached(script: str, eager: Trace, ending: Failure) -> str:
    """Names the line at which the program stops, and the compiled call that it never makes.

    It returns "" if there is no such call.
    """
    called = {entered.frame for entered in eager.all(Entered)}
    stop = next(reversed(ending.frames), None)
    stops = f"It stops at {_line(stop, script)}" if stop else "It stops"
    for frame in reversed(ending.frames):
        with suppress(OSError, SyntaxError, ValueError):
            tree = parse(Path(frame.file).read_bytes())
            lines = {other.line for other in called if other and other.file == frame.file}
            if line := next(_pending(tree, frame.line, lines), None):
                return (
                    f"{stops}, before its compiled call at {_line(Frame(frame.file, line), script)}"
                )
    if idle := [made.frame for made in eager.all(Compiled) if made.frame not in called]:
        place = f" at {_line(idle[0], script)}" if idle[0] else ""
        # One that is never called, in a script that ran to its last line, has no results.
        return (
            ""
            if ending.kind == "exit" and stop
            else f"{stops}, and never calls what it compiles{place}"
        )
    return ""


def _line(frame: Frame, script: str) -> str:
    return f"line {frame.line}" if frame.file == script else str(frame)


def _pending(tree: ast.Module, stop: int, called: set[int]) -> Iterator[int]:
    """Yields the lines after `stop` that lead to a function which was never compiled or called."""
    names: set[str] = set()

    def leads_there(node: ast.AST) -> bool:
        if isinstance(node, ast.Name) and node.id in names:
            return isinstance(node.ctx, ast.Load)
        if not isinstance(node, ast.Attribute) or node.attr not in ("compile", "export"):
            return isinstance(node, ast.Attribute) and node.attr in names
        is_torchs = getattr(node.value, "id", "") not in _NOT_TORCH
        return is_torchs and called.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1))

    while True:
        bound = {
            name
            for node in ast.walk(tree)
            if isinstance(node, _Definition | ast.Assign) and any(map(leads_there, ast.walk(node)))
            for name in _names(node)
        }
        if bound <= names:
            break
        names |= bound

    around = [
        n
        for n in ast.walk(tree)
        if isinstance(n, _Definition) and n.lineno <= stop <= (n.end_lineno or 0)
    ]
    queue: list[ast.AST] = [*(around[-1] if around else tree).body]
    found = []
    for node in queue:
        if getattr(node, "lineno", 0) > stop and leads_there(node):
            found.append(node.lineno)  # type: ignore[attr-defined]
        if not isinstance(node, _Definition):
            queue += ast.iter_child_nodes(node)
    yield from sorted(found)


def _names(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Assign):
        targets = (part for target in node.targets for part in ast.walk(target))
        return [
            getattr(part, "id", None) or getattr(part, "attr", "")
            for part in targets
            if isinstance(getattr(part, "ctx", None), ast.Store)
        ]
    return [getattr(node, "name", "")]
