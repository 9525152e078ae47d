"""This module finds the files of a user's program by reading its imports."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from relapse.model.entries import Entry
from relapse.model.parsing import parse


def own_files(entry: Entry) -> dict[Path, bytes]:
    """Reads a program's file, the files beside it that it imports, and those that they import."""
    folder, found = Path(entry.folder), {}
    queue = [Path(entry.path).resolve()] if entry.path else []
    if not entry.path:  # a module, whose arguments may name more code, as pytest's do
        named = (getattr(entry, "name", "").partition(".")[0], *entry.arguments)
        queue += (
            file for name in named if name for file in _files(folder, name.partition("::")[0])
        )
    for path in queue:
        if path in found or not path.is_file():
            continue
        found[path] = path.read_bytes()
        with suppress(SyntaxError, ValueError):
            for name in set(_imported(parse(found[path]))) - {"torch"}:
                queue += _files(folder, name)
    return found


def _files(folder: Path, name: str) -> list[Path]:
    with suppress(OSError):
        return [folder / f"{name.removesuffix('.py')}.py", *(folder / name).rglob("*.py")]
    return []


def _imported(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]
