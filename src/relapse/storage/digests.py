"""This module hashes what a program means, to show whether a stored result is still about it."""

import ast
import functools
import hashlib
from dataclasses import replace
from pathlib import Path

from relapse.model.failure import scrub
from relapse.model.parsing import parse
from relapse.model.program import Program
from relapse.model.settings import TOLERANCES
from relapse.storage.own_files import own_files
from relapse.storage.spelling import spelled


def digest_of(program: Program, *besides: object) -> str:
    """Hashes the code and how it is run. Comments, ranges and signatures are no part of that."""
    entry, own = program.entry, Path(program.entry.path)
    files = [own] if not entry.folder else sorted(own_files(entry))
    code = [_meaning(file.read_bytes(), as_main=bool(entry.folder)) for file in files]
    how = (
        replace(entry, path="", folder=""),
        *(program.settings, program.comparison, sorted(TOLERANCES.items()), program.eager_raises),
        *(program.accepts, program.claims, program.preconditions, program.graphless),
        *(program.deadline, program.flaky and (program.flaky.fresh, program.flaky.attempts)),
        *program.cost_claims,
    )
    return short_hash((code, scrub(spelled(how)), spelled(besides)), 12)


def short_hash(value: object, length: int = 16) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:length]


@functools.cache
def _meaning(source: bytes, *, as_main: bool) -> str:
    """Hashes the syntax alike under every Python, which `ast.dump` would not."""

    def spell(node: object) -> object:
        if isinstance(node, list):
            return [spell(part) for part in node if not is_idle(part)]
        if not isinstance(node, ast.AST):
            return node
        parts = ((name, part) for name, part in ast.iter_fields(node) if part not in (None, []))
        return type(node).__name__, [(name, spell(part)) for name, part in parts]

    def is_idle(node: object) -> bool:
        if isinstance(node, ast.If):  # a repro's own check, which no test runs
            return not as_main and ast.unparse(node.test) == "__name__ == '__main__'"
        return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)

    try:
        return short_hash(spell(parse(source)))
    except (SyntaxError, ValueError):  # the run will say so, if it matters
        return short_hash(source)
