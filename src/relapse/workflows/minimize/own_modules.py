"""Finds and pastes in the modules that a script imports from its own folder."""

import ast
from collections.abc import Iterator
from pathlib import Path

from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit
from relapse.source.preparing import normalised
from relapse.workflows.shared.targets import parse_script


def imported(program: Candidate, folder: Path) -> list[str]:
    """Returns the modules and packages that it imports from its own folder."""
    packages = {name.partition(".")[0] for name in program.imports.values()} - {"torch"}
    return sorted(p for p in packages if (folder / f"{p}.py").exists() or (folder / p).is_dir())


def absorb(program: Candidate, folder: Path, absorbed: set[str]) -> Iterator[Edit]:
    """Pastes in the modules that lie beside the script, so that the result needs none of them."""
    for statement in program.tree.body:
        match statement:
            case ast.Import(names=[alias]):
                module, prefix = alias.name, syntax.imported_as(alias)
            case ast.ImportFrom(module=str(module), names=names):
                prefix = ""
            case _:
                continue
        if not (path := folder / f"{module}.py").is_file():
            continue
        body = [] if module in absorbed else syntax.statements(normalised(parse_script(path)))
        absorbed.add(module)
        body = [s for s in body if not ast.unparse(s).startswith(("if __name__", "from __future"))]
        if not prefix:
            body += [syntax.assign(a.asname, syntax.load(a.name)) for a in names if a.asname]
        uses = [a for a in program.every(ast.Attribute) if getattr(a.value, "id", None) == prefix]
        yield Edit({statement: body, **{use: ast.Name(use.attr, use.ctx) for use in uses}})
