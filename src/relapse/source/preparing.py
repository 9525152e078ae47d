"""These passes run once, at the start, to give the others a plain script to work on."""

import ast
from collections.abc import Iterator, Sequence

from relapse.model.case import LADDER
from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit

BACKENDS = tuple(LADDER)  # from the cheapest


def normalised(tree: ast.Module, arguments: Sequence[str] = (), file: str = "") -> str:
    """Returns the script in a plain form.

    That has one statement a line, no docstrings and no command line, and imports `torch` by that
    name.
    """
    program = Candidate(ast.unparse(tree))
    edits = [Edit({s: []}) for s in program.every(ast.Expr) if isinstance(s.value, ast.Constant)]
    edits += [Edit({s: [ast.Import([a]) for a in s.names]}) for s in program.every(ast.Import)]
    # Candidates run from a folder of their own, and the script's data lies beside the script.
    edits += [
        Edit({n: ast.Constant(file)})
        for n in program.every(ast.Name)
        if file and n.id == "__file__"
    ]
    body = program.edited(
        [*_call_torch_by_name(program), *edits, *_run_tests_directly(program)]
    ).body
    imports = [at for at, s in enumerate(body) if isinstance(s, syntax.Import)]
    if "torch" not in syntax.binds(body):
        at = next((at for at in imports if syntax.may_import_torch(body[at])), None)
        at = max(imports[:1], default=-1) + 1 if at is None else at
        body[at:at] = syntax.statements("import torch")
    if arguments:
        at = sum(getattr(statement, "module", "") == "__future__" for statement in body)
        body[at:at] = syntax.statements(f"import sys\nsys.argv[1:] = {list(arguments)!r}")
    return ast.unparse(ast.fix_missing_locations(ast.Module(body, []))) + "\n"


def _call_torch_by_name(program: Candidate) -> Iterator[Edit]:
    for alias in program.every(ast.alias):
        if alias.name == "torch" and alias.asname:
            uses = [node for node in program.every(ast.Name) if node.id == alias.asname]
            yield Edit({alias: ast.alias("torch"), **dict.fromkeys(uses, syntax.load("torch"))})


def _run_tests_directly(program: Candidate) -> Iterator[Edit]:
    """Calls a script's unit tests directly, since a runner makes each failure an exit status."""
    calls = []
    for case in program.every(ast.ClassDef):
        methods = [member.name for member in case.body if isinstance(member, ast.FunctionDef)]
        for test in (name for name in methods if name.startswith("test")):
            calls += [f"case = {case.name}()", "case.setUp()", f"case.{test}()"]
    for statement in program.every(ast.Expr):
        if program.dotted(getattr(statement.value, "func", statement)) == "unittest.main":
            yield Edit({statement: syntax.statements("\n".join(calls))})


def call_compile_by_name(program: Candidate) -> Iterator[Edit]:
    """Turns `net.compile()` into `net = torch.compile(net)`, which has an eager counterpart."""
    for statement in program.every(ast.Expr):
        match statement.value:
            case ast.Call(func=ast.Attribute(value=owner, attr="compile"), keywords=options):
                if program.value(owner).kind == "module" and syntax.is_reference(owner):
                    name = ast.unparse(owner)
                    given = ", ".join([name, *map(ast.unparse, options)])
                    yield Edit({statement: syntax.statements(f"{name} = torch.compile({given})")})


def drop_annotations(program: Candidate) -> Iterator[Edit]:
    """Drops annotations, but for those of a Triton kernel, whose decorator reads them."""
    for function in program.every(ast.FunctionDef):
        if any(program.dotted(d).startswith("triton") for d in function.decorator_list):
            continue
        typed = [p for p in program.every(ast.arg, function.args) if p.annotation]
        if typed or function.returns:
            bare = syntax.changed(function, returns=None)
            yield Edit({function: bare, **{p: ast.arg(p.arg) for p in typed}})
    for statement in program.every(ast.AnnAssign):
        if statement.value and not isinstance(program.parent(statement), ast.ClassDef):
            yield Edit({statement: ast.Assign([statement.target], statement.value, lineno=0)})


def spell_out_options(program: Candidate) -> Iterator[Edit]:
    """Turns `torch.compile(f, **SETTINGS)` into `torch.compile(f, backend="eager")`."""
    for compiler in program.compilers:
        for keyword in getattr(program.parent(compiler), "keywords", ()):
            value = program.value(keyword.value)
            if value.kind == "constant" and value.recipe:
                yield Edit({keyword: syntax.spread(keyword.arg, syntax.expression(value.recipe))})


def backend_of(program: Candidate) -> str | None:
    """Returns the dearest back end that the script uses, or None if it has one of its own."""
    asked = []
    for compiler in program.compilers:
        options = {k.arg: k.value for k in getattr(program.parent(compiler), "keywords", ())}
        backend = options.get("backend", ast.Constant("inductor"))
        asked.append(getattr(backend, "value", None))
    known = all(name in BACKENDS for name in asked)
    return max(asked, key=BACKENDS.index, default="inductor") if known else None


def use_backend(program: Candidate, backend: str) -> Iterator[Edit]:
    chosen = ast.keyword("backend", ast.Constant(backend))
    for compiler in program.compilers:
        call = program.parent(compiler)
        if isinstance(call, ast.Call) and call.func is compiler:
            kept = [k for k in call.keywords if k.arg not in ("backend", "mode", "options")]
            yield Edit({call: ast.Call(compiler, call.args, [chosen, *kept])})
        else:
            yield Edit({compiler: ast.Call(compiler, [], [chosen])})
