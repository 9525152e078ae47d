"""Turn a reduced script into a check that fails under plain `python` just while its bug is there.

A crash needs little. A wrong result needs the script to run twice, compiled and not, and to hand
back the value that differed. There are several ways to arrange that, and not every bug survives
each, so they are offered in order of how well they read, for the caller to try.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from relapse.model.failure import Failure
from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit
from relapse.source.deleting import without_try
from relapse.source.probes import probes

_DRAWS = re.compile(r"rand|normal|uniform|bernoulli|nomial|dropout|nn\.(?!Module|Identity|func)")
_SAME_DRAWS = "torch._inductor.config.fallback_random = True"
_FINE, _COARSE = 0.001, 0.05  # tolerances, for single precision and for half
HALF = re.compile(r"float16|\.half\(|torch\.half|autocast")
_MUST_RAISE = """\
try:
    run(torch.compile)
except {expected}:
    pass
else:
    raise AssertionError("compiled accepts what eager rejects")"""


@dataclass(frozen=True)
class Harness:
    """A script as a function of `compile`, which is the form that a repro has too."""

    head: tuple[ast.stmt, ...]
    body: tuple[ast.stmt, ...]
    check: str
    tolerance: float | None = None  # where the usual ones would not allow for its rounding

    def source(self, parameters: str = "", main: str = "{}") -> str:
        """`main` is a template for what follows the function; the check goes in its `{}`."""
        (function,) = syntax.statements(f"def run(compile{parameters}): pass")
        function.body = list(self.body)  # type: ignore[attr-defined]
        indent = main.rpartition("\n")[2].partition("{}")[0]
        tail = syntax.statements(main.format(self.check.replace("\n", f"\n{indent}")))
        return ast.unparse(ast.fix_missing_locations(ast.Module([*self.head, function, *tail], [])))


def scripts(program: Candidate, failure: Failure, tries: int, limit: float | None) -> Iterator[str]:
    """`tries` is how often a flaky bug must be given its chance; `limit` is when a hang is one."""
    if failure.kind == "mismatch" or tries > 1:
        loop = f"for _ in range({tries}):\n    torch.compiler.reset()\n    {{}}"
        for harness in harnesses(program, failure):
            yield harness.source(main=loop if tries > 1 else "{}")
        return
    for edits in (_letting_errors_out(program), []):
        head, body = _split(program.edited(edits).body)
        if failure.kind == "timeout":
            head += syntax.statements("import signal")
            body[:0] = syntax.statements(f"signal.alarm({round(limit or 0)})")
        head += [] if failure.wrappers else seeds(program)  # no value decides what compiles
        yield ast.unparse(ast.fix_missing_locations(ast.Module([*head, *body], [])))


def harnesses(
    program: Candidate, failure: Failure, edits: Sequence[Edit] = ()
) -> Iterator[Harness]:
    own = [Edit({compiler: syntax.load("compile")}) for compiler in program.compilers]
    if failure.kind != "mismatch" or failure.name == "raises":
        own += _letting_errors_out(program)
    # Where only lockstep saw the bug, Inductor's own random numbers would fail the check for ever.
    start = [*syntax.statements(_SAME_DRAWS * bool(failure.graph)), *seeds(program)]
    for probe in probes(program, failure):
        head, body = _split(program.edited([*probe.edits, *edits, *own]).body)
        body = _shortened([*start, *probe.opening, *body, ast.Return(probe.returned)])
        head = _still_needed(head, body)
        for check, (outer, inner) in product(checks(program, failure), _homes(head, body)):
            coarse = _COARSE if f"rtol={_COARSE}" in check else None
            yield Harness(tuple(outer), tuple(inner), check, coarse)


def _letting_errors_out(program: Candidate) -> list[Edit]:
    return [without_try(block) for block in program.every(ast.Try) if program.holds_site(block)]


def _split(body: list[ast.stmt]) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """The imports, with whatever must precede torch's; and the rest."""
    imports = [s for s in body if isinstance(s, ast.Import | ast.ImportFrom)]
    first = next((body.index(s) for s in imports if "torch" in ast.unparse(s)), 0)
    head = [s for at, s in enumerate(body) if at < first or s in imports]
    return head, [statement for statement in body if statement not in head]


def _still_needed(head: list[ast.stmt], body: list[ast.stmt]) -> list[ast.stmt]:
    """`from torch import compile` is not, once `compile` is a parameter."""
    needed = (syntax.reads(*head, *body) - {"compile"}) | {"torch"}
    kept = [s for s in head if not isinstance(s, ast.ImportFrom) or syntax.binds([s]) & needed]
    return kept if "torch" in syntax.binds(kept) else [*kept, *syntax.statements("import torch")]


def seeds(program: Candidate) -> list[ast.stmt]:
    """The streams begin where they began for every candidate."""
    by_module = {"random": "{}.seed(0)", "numpy": "{}.random.seed(0)"}
    lines = [by_module[m].format(name) for name, m in program.imports.items() if m in by_module]
    lines = [line for line in lines if "random." in program.source]
    if _DRAWS.search(program.source):
        lines.insert(0, "torch.manual_seed(0)")
    return syntax.statements("\n".join(lines))


def _shortened(body: list[ast.stmt]) -> list[ast.stmt]:
    """`y = f(x)` and `return y[0]` are one line."""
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


def _homes(
    head: list[ast.stmt], body: list[ast.stmt]
) -> Iterator[tuple[list[ast.stmt], list[ast.stmt]]]:
    """Where the script's globals live: outside `run` if they can, as its locals, or as globals."""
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


def checks(program: Candidate, failure: Failure) -> Iterator[str]:
    """The loosest first: once the bug is fixed, rounding must not fail the check in its place."""
    if failure.name == "raises":  # a kernel's own check raises RuntimeError
        kinds = (
            [failure.rejection.name]
            if failure.rejection and failure.rejection.name in syntax.BUILTINS
            else []
        )
        expected = ", ".join(dict.fromkeys([*kinds, "RuntimeError"])) if kinds else "Exception"
        yield _MUST_RAISE.format(expected=f"({expected})" if "," in expected else expected)
        return
    tolerance = _COARSE if HALF.search(program.source) else _FINE
    # Called with options alone, as a decorator is, `compile` must return a decorator.
    bare = any(isinstance(call, ast.Call) and not call.args for call in program.compile_calls)
    eager = f"run(lambda {'fn=lambda f: f' if bare else 'fn'}, **_: fn)"
    close = f"torch.testing.assert_close(run(torch.compile), {eager}"
    if failure.name == "stride":
        close += ", check_stride=True"
    yield f"{close}, rtol={tolerance}, atol={tolerance})"
    yield f"{close}, rtol={tolerance}, atol={tolerance}, equal_nan=True)"
    yield f"{close})"
    yield f"assert run(torch.compile) == {eager}"
