"""This module turns a reduced script into a check that fails for as long as its bug is there.

The check runs under plain `python`.

A crash needs little. A wrong result needs the script to run twice, compiled and not, and to hand
back the value that differed. There are several ways to arrange that, and not every bug survives
each, so they are offered in order of how well they read, for the caller to try.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

from relapse.model.failure import Failure
from relapse.source import syntax, writer
from relapse.source.candidate import Candidate, Edit
from relapse.source.deleting import without_try
from relapse.source.probes import probes

_DRAWS = re.compile(r"rand|normal|uniform|bernoulli|nomial|dropout|nn\.(?!Module|Identity|func)")
_MUST_RAISE = """\
try:
    {compiled}
except {expected}:
    pass
else:
    raise AssertionError("compiled accepts what eager rejects")"""


@dataclass(frozen=True)
class Harness:
    """Holds a script as a function of `compile`, which is the form that a repro has too."""

    head: tuple[ast.stmt, ...]
    body: tuple[ast.stmt, ...]
    check: str
    tolerance: float | None = None  # where the usual ones would not allow for its rounding

    def source(self, parameters: str = "", *, tries: int = 1, under_main: bool = False) -> str:
        """Returns the script. `parameters` follow `compile`, and it checks `tries` times."""
        (function,) = syntax.statements(f"def run(compile{parameters}): pass")
        check = self.check
        if tries > 1:
            check = writer.block(f"for _ in range({tries})", ["torch.compiler.reset()", check])
        imports = [at for at, s in enumerate(self.head, 1) if isinstance(s, syntax.Import)]
        end = max(imports, default=0)
        return writer.script(
            imports=self.head[:end],
            definitions=[*self.head[end:], syntax.changed(function, body=list(self.body))],
            body=[] if under_main else [check],
            main=[check] if under_main else [],
        )


class Check(NamedTuple):
    text: str
    tolerance: float | None = None  # given where the usual ones would not allow for the rounding


def scripts(
    program: Candidate,
    failure: Failure,
    tries: int,
    limit: float | None,
    tool: str = "torch.compile",
) -> Iterator[str]:
    """Yields the scripts to try.

    `tries` is how often a flaky bug must be given its chance, and `limit` is when a hang is one.
    A check for a wrong result compiles with `tool`.
    """
    if failure.kind == "mismatch" or tries > 1:
        for harness in harnesses(program, failure, tool=tool):
            yield harness.source(tries=tries)
        return
    for edits in (_letting_errors_out(program), []):
        head, body = _split(program.edited(edits).body)
        if failure.kind == "timeout":
            head += syntax.statements("import signal")
            body[:0] = syntax.statements(f"signal.alarm({round(limit or 0)})")
        start = [] if failure.wrappers else seeds(program)  # no value decides what compiles
        yield writer.script(imports=head, body=[*start, *body])


def harnesses(
    program: Candidate, failure: Failure, edits: Sequence[Edit] = (), tool: str = "torch.compile"
) -> Iterator[Harness]:
    own = [Edit({compiler: syntax.load("compile")}) for compiler in program.compilers]
    if failure.kind != "mismatch" or failure.name == "raises":
        own += _letting_errors_out(program)
    start = seeds(program)
    # Where only lockstep saw the bug, Inductor's own random numbers would fail the check for ever.
    if failure.graph:
        start[:0] = syntax.statements("\n".join(writer.settings(writer.SAME_DRAWS)))
    for probe in probes(program, failure):
        head, body = _split(program.edited([*probe.edits, *edits, *own]).body)
        body = _shortened([*start, *probe.opening, *body, ast.Return(probe.returned)])
        head = _still_needed(head, body)
        placements = _placements(head, body)
        for check, (outer, inner) in product(checks(program, failure, tool=tool), placements):
            yield Harness(tuple(outer), tuple(inner), check.text, check.tolerance)


def _letting_errors_out(program: Candidate) -> list[Edit]:
    return [without_try(block) for block in program.every(ast.Try) if program.holds_site(block)]


def _split(body: list[ast.stmt]) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """Splits a script into its imports, with whatever must precede torch's, and the rest."""
    imports = [s for s in body if isinstance(s, syntax.Import)]
    first = next((body.index(s) for s in imports if syntax.may_import_torch(s)), 0)
    head = [s for at, s in enumerate(body) if at < first or s in imports]
    return head, [statement for statement in body if statement not in head]


def _still_needed(head: list[ast.stmt], body: list[ast.stmt]) -> list[ast.stmt]:
    """Drops the imports that are not needed, as `from torch import compile` is no longer."""
    needed = (syntax.reads(*head, *body) - {"compile"}) | {"torch"}
    kept = [s for s in head if not isinstance(s, ast.ImportFrom) or syntax.binds([s]) & needed]
    return kept if "torch" in syntax.binds(kept) else [*kept, *syntax.statements("import torch")]


def seeds(program: Candidate) -> list[ast.stmt]:
    """Returns the lines that seed the random streams as they were seeded for every candidate."""
    by_module = {"random": "{}.seed(0)", "numpy": "{}.random.seed(0)"}
    lines = [by_module[m].format(name) for name, m in program.imports.items() if m in by_module]
    named = [node for node in program.every(ast.expr) if isinstance(node, ast.Attribute | ast.Name)]
    names = {program.dotted(node) or getattr(node, "attr", "") for node in named}
    if not any("random" in name.split(".") for name in names):
        lines = []
    if any(map(_DRAWS.search, names)):
        lines.insert(0, writer.seed(0))
    return syntax.statements("\n".join(lines))


def _shortened(body: list[ast.stmt]) -> list[ast.stmt]:
    """Joins a closing `y = f(x)` and `return y[0]` into one line."""
    while (name := syntax.assigned_name(body[-2])) and not _is_read_elsewhere(name, body):
        value = body[-2].value  # type: ignore[attr-defined]
        merged = syntax.substituted(body[-1], {name: value})
        if len(ast.unparse(merged)) > syntax.WIDTH - 4:
            break
        body[-2:] = [merged]
        if len(body) < 2:
            break
    return body


def _is_read_elsewhere(name: str, body: list[ast.stmt]) -> bool:
    returned = getattr(body[-1], "value", body[-1])
    scopes = [node for node in syntax.in_scope(body[:-1]) if isinstance(node, syntax.Scope)]
    return (
        not syntax.is_reference(returned)
        or syntax.root_name(returned) != name
        or name in syntax.reads(*scopes)
    )


def _placements(
    head: list[ast.stmt], body: list[ast.stmt]
) -> Iterator[tuple[list[ast.stmt], list[ast.stmt]]]:
    """Yields ways to divide a script between the top level and the function `run`.

    Its globals stay outside `run`, or become its locals, or are declared global in it.
    """
    outer, inner = list(head), []
    known = (syntax.BUILTINS | syntax.binds(head)) - syntax.binds(body) - {"compile"}
    for statement in body:
        others = syntax.binds(other for other in body if other is not statement) | {"run"}
        independent = isinstance(statement, syntax.Definition) and statement.name not in others
        if independent and syntax.reads(statement) <= known | syntax.binds([statement]):
            outer.append(statement)
            known |= syntax.binds([statement])
        else:
            inner.append(statement)
    yield outer, inner
    if len(inner) < len(body):
        yield head, body
    scopes = [node for node in syntax.in_scope(body) if isinstance(node, syntax.Scope)]
    if shared := sorted(syntax.reads(*scopes) & syntax.binds(body) - {"run"}):
        yield head, [ast.Global(shared), *body]


def checks(
    program: Candidate, failure: Failure, function: str = "run", tool: str = "torch.compile"
) -> Iterator[Check]:
    """Yields the checks of a function of `compile`.

    The loosest comes first: once the bug is fixed, rounding must not fail the check in its place.
    """
    bare = any(isinstance(call, ast.Call) and not call.args for call in program.compile_calls)
    compiled, eager = writer.both_runs(function, tool, bare=bare)
    if failure.name == "raises":
        yield Check(_MUST_RAISE.format(compiled=compiled, expected=_expected(failure.rejection)))
        return
    half = syntax.mentions_half_precision(program.tree)
    rounding = writer.tolerances("half" if half else "single")
    coarse = writer.TOLERANCE["half"] if half else None
    strides = {"check_stride": True} if failure.name == "stride" else {}
    close = partial(writer.assert_close, compiled, eager, **strides)
    yield Check(close(**rounding), coarse)
    yield Check(close(**rounding, equal_nan=True), coarse)
    yield Check(close())
    yield Check(f"assert {compiled} == {eager}")


def _expected(rejection: Failure | None) -> str:
    """Returns what compiled code may raise. A kernel's own check raises RuntimeError."""
    if not rejection or rejection.name not in syntax.BUILTINS:
        return "Exception"
    return (
        "RuntimeError" if rejection.name == "RuntimeError" else f"({rejection.name}, RuntimeError)"
    )
