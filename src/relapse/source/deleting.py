"""These passes take things out: statements, branches, arguments and returned values."""

import ast
import re
from collections.abc import Iterator

from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit

_CHATTER = re.compile(r"print|pprint|debug|info|warning|warn|print_exc|set_printoptions")
_CHECK = re.compile(r"assert.*|exit")
# A reduced script may compute other paths than its author's did, so these go before anything else.
_DESTRUCTIVE = re.compile(
    r"(shutil|subprocess)\..*|os\.(remove|unlink|rmdir|removedirs|rename|replace|system)"
)


def is_check(statement: ast.AST) -> bool:
    """Says whether a statement is one of the script's own checks."""
    match statement:
        case ast.Assert() | ast.Raise():
            return True
        case ast.Expr(value=ast.Call(func=called)):
            return bool(_CHECK.fullmatch(syntax.last_name(called)))
    return False


def _leaving_sites(program: Candidate, statement: ast.stmt) -> Edit:
    """Returns the edit that deletes a statement, but keeps the compiled calls in it."""
    calls = [call for call in program.every(ast.Call, statement) if call in program.site_calls]
    outermost = [call for call in calls if not any(a in calls for a in program.ancestors(call))]
    return Edit({statement: [ast.Expr(call) for call in outermost]})


def delete_checks(program: Candidate) -> Iterator[Edit]:
    """Deletes the script's own checks.

    Relapse compares every compiled call with eager, so the script need not.
    """
    for statement in program.every(ast.stmt):
        if is_check(statement) and not program.is_compiled(statement):
            yield _leaving_sites(program, statement)


def delete_chatter(program: Candidate) -> Iterator[Edit]:
    """Deletes prints, logging and calls that destroy files.

    A print inside compiled code breaks the graph, so that one stays.
    """
    for statement in program.every(ast.Expr):
        if isinstance(call := statement.value, ast.Call) and not program.is_compiled(statement):
            name = syntax.last_name(call.func)
            destroys = name == "unlink" or _DESTRUCTIVE.fullmatch(program.dotted(call.func))
            if destroys or _CHATTER.fullmatch(name):
                yield _leaving_sites(program, statement)


def delete_unused(program: Candidate) -> Iterator[Edit]:
    """Deletes dead code.

    A definition that nothing names, and that ran all the same, is in some registry.
    """
    for statement, left in program.dead.items():
        if not any(program.runs(f.body[0]) for f in program.every(ast.FunctionDef, statement)):
            yield Edit({statement: left})
    for call in program.every(ast.Expr):
        if program.holds_site(call) and call.value not in program.site_calls:
            yield _leaving_sites(program, call)


def delete_reference_runs(program: Candidate) -> Iterator[Edit]:
    """Deletes the script's own eager runs of what it also compiles."""
    for statement in program.every(ast.Expr):
        function = isinstance(statement.value, ast.Call) and program.callee(statement.value)
        if not function or program.holds_site(statement) or program.is_compiled(statement):
            continue
        if program.holds_site(function) or program.is_compiled(function.body[0]):
            yield Edit({statement: []})


def delete_unreached(program: Candidate, until: int | None = None) -> Iterator[Edit]:
    """Deletes what never ran or, given a site's index, what had not run when that site ended."""

    def ran(block: list[ast.stmt]) -> int:
        return program.runs(block[0], until) if block else 0

    def visit(block: list[ast.stmt]) -> Iterator[Edit]:
        if unreached := [statement for statement in block if not program.runs(statement, until)]:
            yield Edit({statement: [] for statement in unreached})
        for statement in block[: len(block) - len(unreached)]:
            match statement:
                case ast.FunctionDef(body=body) if not ran(body):
                    yield Edit({statement: []})
                    continue
                case ast.If(body=body, orelse=orelse) if not (ran(body) and ran(orelse)):
                    if ran(body) in (0, program.runs(statement, until)):
                        yield Edit({statement: body if ran(body) else orelse})
                case ast.Try(handlers=handlers) if not any(ran(h.body) for h in handlers):
                    yield without_try(statement)
            for inner in filter(ran, syntax.blocks_of(statement)):
                yield from visit(inner)

    if program.surveyed:
        yield from visit(program.tree.body)


def stop_after(program: Candidate, index: int) -> Iterator[Edit]:
    """Ends the script with the site of that index. Its callers no longer get a result."""
    for call in program.sites[index].stack:
        statement = program.statement_of(call)
        simple = not any(syntax.blocks_of(statement)) and not program.is_conditional(call)
        if simple and program.runs(statement, index) == 1:
            yield Edit({statement: [ast.Expr(call)]})


def without_try(statement: ast.Try) -> Edit:
    return Edit({statement: [*statement.body, *statement.orelse, *statement.finalbody]})


def delete_statements(program: Candidate) -> Iterator[Edit]:
    """Deletes each statement, the last first, so that a definition is tried after its uses."""
    for statement in reversed(program.every(ast.stmt)):
        owed = isinstance(statement, ast.Return) and _is_called_by_torch(program, statement)
        if not (ast.unparse(statement) in ("pass", "import torch") or owed):
            yield Edit({statement: []})


def _is_called_by_torch(program: Candidate, statement: ast.stmt) -> bool:
    """Says whether the statement is in a custom backward, or in a function that torch decorates.

    Such a function runs without its `return`, but then meets bugs of its own.
    """
    match program.parent(statement):
        case ast.FunctionDef(name=name, decorator_list=decorators):
            wrappers = {getattr(d, "func", d) for d in decorators} - set(program.compilers)
            return name == "backward" or any(
                program.dotted(wrapper).startswith("torch.") for wrapper in wrappers
            )
    return False


def delete_setup(program: Candidate) -> Iterator[Edit]:
    """Deletes the statements around the compiled calls.

    They seldom matter, so as a rule all go in one run.
    """
    for edit in delete_statements(program):
        (statement,) = edit.swaps
        is_around = not (program.is_compiled(statement) or program.holds_site(statement))
        if is_around and not isinstance(statement, syntax.Definition) and program.runs(statement):
            yield edit


def unwrap_blocks(program: Candidate) -> Iterator[Edit]:
    for statement in program.every(ast.stmt):
        match statement:
            case ast.Try():
                yield without_try(statement)
            case ast.With(body=body) | ast.While(body=body) | ast.For(body=body):
                yield Edit({statement: body})
            case ast.If(body=body, orelse=orelse):
                yield Edit({statement: body})
                yield Edit({statement: orelse}, note="else")
            case (
                ast.FunctionDef(decorator_list=decorators) | ast.ClassDef(decorator_list=decorators)
            ):
                yield from (Edit({d: []}) for d in decorators if not _is_static(d))


def _is_static(decorator: ast.expr) -> bool:
    return syntax.last_name(decorator) == "staticmethod"


def drop_static(program: Candidate) -> Iterator[Edit]:
    """Drops `@staticmethod`, which an autograd function can do without, though it looks odd."""
    for function in program.every(ast.FunctionDef):
        yield from (Edit({d: []}) for d in function.decorator_list if _is_static(d))


def drop_options(program: Candidate) -> Iterator[Edit]:
    """Drops keyword arguments, those of `torch.compile` among them. A cheaper back end stays."""
    for keyword in program.every(ast.keyword):
        if keyword.arg != "backend" or ast.unparse(keyword.value) == "'inductor'":
            yield Edit({keyword: []})
    for compiler in program.compilers:
        call = program.parent(compiler)
        if isinstance(call, ast.Call) and not (call.args or call.keywords):
            yield Edit({call: compiler})


def drop_items(program: Candidate) -> Iterator[Edit]:
    for node in program.every(ast.expr):
        match node:
            case ast.Dict(keys=keys, values=values) if None not in keys:
                for key, value in zip(keys, values, strict=True):
                    yield Edit({value: [], key or value: []})
            case ast.List(elts=items, ctx=ast.Load()) | ast.Tuple(elts=items, ctx=ast.Load()):
                is_index = isinstance(program.parent(node), ast.Subscript)
                if len(items) > 1 and not (is_index or syntax.is_literal(node)):
                    yield from (Edit({item: []}) for item in items)
            case ast.Call(func=called, args=items) if syntax.last_name(called) == "Sequential":
                yield from (Edit({item: []}) for item in items)


def drop_returned_values(program: Candidate) -> Iterator[Edit]:
    """Keeps one of several returned values, or drops one. Callers that unpack them follow suit."""
    for function in program.every(ast.FunctionDef):
        returned = getattr(function.body[-1], "value", None)
        if not isinstance(function.body[-1], ast.Return):
            continue
        if isinstance(returned, ast.Dict):
            yield from (Edit({returned: one}, note=ast.unparse(one)) for one in returned.values)
        if not isinstance(returned, ast.Tuple):
            continue
        callers = map(program.parent, program.calls_to(function))
        targets = [caller.targets[0] for caller in callers if isinstance(caller, ast.Assign)]
        size = len(returned.elts)
        rows = [returned, *(t for t in targets if isinstance(t, ast.Tuple) and len(t.elts) == size)]
        for index, item in enumerate(returned.elts):
            yield Edit({row: row.elts[index] for row in rows}, note=ast.unparse(item))
        if size > 2:
            yield from (Edit({row.elts[index]: [] for row in rows}) for index in range(size))


def drop_parameters(program: Candidate) -> Iterator[Edit]:
    """Drops the parameters that are never read, along with what each call passes for them."""
    for function in program.every(ast.FunctionDef):
        given, used = function.args, syntax.reads(*function.body)
        calls = program.calls_to(function)
        owner = program.parent(function)
        if isinstance(owner, ast.ClassDef) and function.name == "__init__":
            calls = [c for c in program.every(ast.Call) if syntax.last_name(c.func) == owner.name]
        has_receiver = given.args[:1] and given.args[0].arg in ("self", "cls", "ctx")
        passed = given.args[1:] if has_receiver else given.args
        defaults = syntax.defaults_of(given)
        positions = {parameter: at for at, parameter in enumerate(passed)}
        for parameter in {**positions, **defaults}:
            if parameter.arg in used:
                continue
            gone: list[ast.AST] = [parameter, *filter(None, [defaults.get(parameter)])]
            for call in calls:
                gone += [keyword for keyword in call.keywords if keyword.arg == parameter.arg]
                gone += call.args[positions.get(parameter, len(call.args)) :][:1]
            yield Edit({node: [] for node in gone})
