"""Does a stored result still speak of this program? Its digest follows what the program means."""

import ast
import functools
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

from relapse.model.case import Case
from relapse.model.entries import Entry
from relapse.model.failure import scrub
from relapse.model.parsing import parse
from relapse.model.program import Program, Subject
from relapse.model.results import Result, Results, Run, gathered, joined
from relapse.model.settings import TOLERANCES


def digest_of(program: Program, *besides: object) -> str:
    """A comment, a docstring, a range or a signature leaves it as it is; a tolerance does not."""
    entry, own = program.entry, Path(program.entry.path)
    files = [own] if not entry.folder else sorted(own_files(entry))
    code = [_meaning(file.read_bytes(), as_main=bool(entry.folder)) for file in files]
    how = (
        replace(entry, path="", folder=""),
        *(program.settings, program.comparison, sorted(TOLERANCES.items()), program.eager_raises),
        *(program.accepts, program.claims, program.preconditions, program.graphless),
        *(program.deadline, program.flaky and (program.flaky.fresh, program.flaky.attempts)),
    )
    return short_hash((code, scrub(_stated(how)), _stated(besides)), 12)


def short_hash(value: object, length: int = 16) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:length]


def _stated(value: object) -> str:
    """Defaults are left out, so that a new field leaves stored results current."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_stated, value))})"
    if not is_dataclass(value) or isinstance(value, type):
        return repr(value)
    given = ((f, getattr(value, f.name)) for f in fields(value) if f.repr)
    parts = (
        f"{f.name}={_stated(part)}"
        for f, part in given
        if repr(part) not in (repr(f.default), "{}")
    )
    return f"{type(value).__name__}({', '.join(parts)})"


@functools.cache
def _meaning(source: bytes, *, as_main: bool) -> str:
    """The same under every Python, which `ast.dump` is not."""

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


def own_files(entry: Entry) -> dict[Path, bytes]:
    """A program's file, the files beside it that it imports, and those that they import."""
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


def judged_again(results: Results, cases: Iterable[Case]) -> Results:
    """Under what `cases` declare. Results of any other case go; those of scripts stay."""
    programs = {v.id: Program.of(v) for case in cases for v in case.variants()}
    results = _numbered(results, [program.subject for program in programs.values()])
    digest = functools.cache(lambda test: digest_of(programs[test]))

    def renewed(result: Result, run: Run) -> Result:
        program = programs.get(result.id)
        if program and program.variant and result.digest == program.variant.case.digest:
            result = replace(result, digest=digest(result.id))  # from the first release's digest
        return result.judged_again(program, run.machine) if program else result

    def again(run: Run) -> Run:
        kept = (r for r in run.results if r.id in programs or not results.subjects[r.subject].area)
        return replace(run, results=tuple(renewed(result, run) for result in kept))

    described: dict[str, Subject] = {p.subject.id: p.subject for p in programs.values()}
    return gathered({**results.subjects, **described}, map(again, results.runs))


def _numbered(results: Results, subjects: Sequence[Subject]) -> Results:
    """A finding keeps its results when it gets its report's number, and with that a new name."""
    now = {s.former_id: s for s in subjects if s.issue}
    moved = {old: now[old] for old, s in results.subjects.items() if old in now and not s.issue}
    if not moved:
        return results

    def renamed(run: Run) -> Run:
        own = (
            replace(r, subject=moved[r.subject].id) if r.subject in moved else r
            for r in run.results
        )
        return joined([replace(run, results=tuple(own))])

    return gathered(
        {**results.subjects, **{s.id: s for s in moved.values()}}, map(renamed, results.runs)
    )
