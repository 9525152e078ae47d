"""These passes put the body of a helper, a method or a constructor in the place of its call."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence

from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit

_MOST_COPIED = 16  # statements
_MODE = re.compile(r"torch\..*(no_grad|enable_grad|set_grad_enabled|inference_mode|autocast)")
_SUPER_INIT = re.compile(r"super\(.*\)\.__init__\(\)")


def inline_every_call(program: Candidate) -> Iterator[Edit]:
    """Inlines every call in compiled code, and on the way to it."""
    return _inline(program, lambda call, _: program.is_compiled(call) or call in program.site_calls)


def inline_helpers(program: Candidate) -> Iterator[Edit]:
    """Inlines the functions of which that would not make many copies."""

    def is_cheap(_: ast.Call, function: ast.FunctionDef) -> bool:
        extra_copies = len(program.calls_to(function)) - 1
        return extra_copies * (len(program.every(ast.stmt, function)) - 2) <= _MOST_COPIED

    return _inline(program, is_cheap)


def _inline(
    program: Candidate, wanted: Callable[[ast.Call, ast.FunctionDef], bool]
) -> Iterator[Edit]:
    names = program.new_names()
    # An argument's own calls end first, and so their bodies are inserted first.
    for call in sorted(program.every(ast.Call), key=lambda c: (c.end_lineno, c.end_col_offset)):
        function = program.callee(call)
        if not function or function.name == "__init__" or not wanted(call, function):
            continue
        value = program.value(call.func)
        receiver = getattr(call.func, "value", None) if value.kind == "function" else call.func
        if receiver and syntax.root_name(receiver) == "super":
            receiver = syntax.load("self")
        given = [receiver] if value.bound and receiver else []
        if _yields(function.body) or not (body := _body_for(program, call, function, given, names)):
            continue
        statement = program.statement_of(call)
        if isinstance(last := body[-1], ast.Return):
            result, body = last.value or ast.Constant(None), body[:-1]
        elif any(isinstance(node, ast.Return) for node in syntax.in_scope(body)):
            name = names.like("result")
            result, body = syntax.load(name), _returning_into(name, body)
        else:
            result = ast.Constant(None)
        if any(isinstance(node, ast.Return) for node in syntax.in_scope(body)):
            continue
        if not (body and program.is_conditional(call)):
            yield Edit({call: result}, {statement: body})


def _yields(block: list[ast.stmt]) -> list[ast.AST]:
    return [node for node in syntax.in_scope(block) if isinstance(node, ast.Yield | ast.YieldFrom)]


def inline_generators(program: Candidate) -> Iterator[Edit]:
    """Puts the block of a `with` or a `for` in the place of its generator's one `yield`."""
    names = program.new_names()
    generators = {f.name: f for f in program.every(ast.FunctionDef) if len(_yields(f.body)) == 1}
    for statement in program.every(ast.stmt):
        target: ast.expr | None
        match statement:
            case ast.With(items=[ast.withitem(ast.Call() as call, target)], body=block):
                pass
            case ast.For(target=target, iter=ast.Call() as call, body=block):
                pass
            case _:
                continue
        if not (function := generators.get(syntax.last_name(call.func))):
            continue
        receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        outline = ast.Module(_body_for(program, call, function, receiver, names) or [], [])
        for inner in (b for node in list(ast.walk(outline)) for b in syntax.blocks_of(node)):
            for at, step in enumerate(inner):
                if isinstance(step, ast.Expr) and isinstance(step.value, ast.Yield):
                    value = step.value.value or ast.Constant(None)
                    given = [ast.Assign([target], value, lineno=0)] if target else []
                    inner[at : at + 1] = [*given, *block]
                    yield Edit({statement: outline.body})
                    break


def enter_by_hand(program: Candidate) -> Iterator[Edit]:
    """Turns `with own:` into a call of `__enter__`, which can then be inlined."""
    if any(function.name == "__enter__" for function in program.every(ast.FunctionDef)):
        for statement in program.every(ast.With):
            first, *others = statement.items
            if not program.dotted(getattr(first.context_expr, "func", first.context_expr)):
                entered = syntax.method_call(first.context_expr, "__enter__")
                target = first.optional_vars
                step = ast.Assign([target], entered, lineno=0) if target else ast.Expr(entered)
                rest = [syntax.changed(statement, items=others)] if others else statement.body
                yield Edit({statement: [step, *rest]})


def enter_modes_inside(program: Candidate) -> Iterator[Edit]:
    """Turns `@torch.no_grad()` into a `with`, so that its function can be inlined."""
    for function in program.every(ast.FunctionDef):
        match function.decorator_list:
            case [*others, ast.Call() as mode] if _MODE.fullmatch(program.dotted(mode.func)):
                if not _yields(function.body):
                    block = ast.With([ast.withitem(mode)], function.body, lineno=0)
                    plain = syntax.changed(function, decorator_list=others, body=[block])
                    yield Edit({function: plain})


def _returning_into(name: str, block: list[ast.stmt]) -> list[ast.stmt]:
    """Turns each `return` that ends the block into an assignment."""
    match block[-1:]:
        case [ast.Return(value=value)]:
            block[-1] = syntax.assign(name, value or ast.Constant(None))
        case [ast.With() | ast.If() as last]:
            for inner in syntax.blocks_of(last):
                _returning_into(name, inner)
    return block


def _arguments(
    function: ast.FunctionDef, positional: Sequence[ast.expr], call: ast.Call
) -> dict[str, ast.expr] | None:
    """Returns what each parameter gets, unless a `*` hides that."""
    given = function.args
    if any(isinstance(a, ast.Starred) for a in positional) or not all(k.arg for k in call.keywords):
        return None
    ordered = [parameter.arg for parameter in (*given.posonlyargs, *given.args)]
    bound = {parameter.arg: default for parameter, default in syntax.defaults_of(given).items()}
    bound |= dict(zip(ordered, positional, strict=False))
    bound |= {str(keyword.arg): keyword.value for keyword in call.keywords}
    if given.vararg:
        bound[given.vararg.arg] = ast.Tuple(list(positional[len(ordered) :]), ast.Load())
    if given.kwarg:
        extra = [str(k.arg) for k in call.keywords if k.arg not in syntax.parameters(function)]
        bound[given.kwarg.arg] = ast.Dict([*map(ast.Constant, extra)], [*map(bound.pop, extra)])
    if bound.keys() != set(syntax.parameters(function)):
        return None
    return {name: bound[name] for name in syntax.parameters(function)}


def _body_for(
    program: Candidate,
    call: ast.Call,
    function: ast.FunctionDef,
    receiver: list[ast.expr],
    names: syntax.Names,
) -> list[ast.stmt] | None:
    """Returns the body as this call runs it, with variables that clash with none around it."""
    caller = program.function_of(call)
    arguments = _arguments(function, [*receiver, *call.args], call)
    if arguments is None or function in program.ancestors(call):
        return None
    elsewhere = caller and caller is not program.function_of(function)
    if caller and elsewhere and syntax.reads(function) & syntax.locals_of(caller):
        return None  # the caller's variables would hide those that it means

    rebound = syntax.binds(function.body)
    imported = {syntax.imported_as(alias) for alias in program.every(ast.alias, function)}
    values: dict[str, ast.expr] = {}
    for name, argument in arguments.items():
        if name not in rebound and (syntax.is_reference(argument) or syntax.is_literal(argument)):
            values[name] = argument
    for name in sorted(syntax.locals_of(function) - values.keys() - imported):
        values[name] = syntax.load(names.like(name))
    passed = [
        syntax.assign(ast.unparse(values[name]), argument)
        for name, argument in arguments.items()
        if values[name] is not argument
    ]
    at_home = ast.Nonlocal if caller else ast.Global
    body = [syntax.substituted(s, values) for s in function.body if not isinstance(s, at_home)]
    return [*passed, *(body or [ast.Pass()])]


def _constructions(program: Candidate, owner: ast.ClassDef) -> list[ast.Call]:
    return [call for call in program.every(ast.Call) if getattr(call.func, "id", "") == owner.name]


def inline_constructors(program: Candidate) -> Iterator[Edit]:
    """Turns `net = Net(4)` into `net = Net()` and `net.head = Linear(4, 4)`, with no `__init__`."""
    names = program.new_names()
    for function in program.every(ast.FunctionDef):
        owner = program.parent(function)
        if function.name != "__init__" or not isinstance(owner, ast.ClassDef):
            continue
        swaps: dict[ast.AST, ast.AST | list[ast.AST]] = {function: []}
        before: dict[ast.stmt, list[ast.stmt]] = {}
        for call in _constructions(program, owner):
            name = names.like(syntax.snake_case(owner.name))
            body = _body_for(program, call, function, [syntax.load(name)], names)
            if body is None:
                break
            swaps[call] = syntax.load(name)
            before.setdefault(program.statement_of(call), []).extend(
                syntax.statements(f"{name} = {owner.name}()")
                + [s for s in body if not _SUPER_INIT.fullmatch(ast.unparse(s))]
            )
        else:
            yield Edit(swaps, before)


def replace_modules(program: Candidate) -> Iterator[Edit]:
    """Turns a class that is only a `forward` into a function, and an empty one into its base."""
    names = program.new_names()
    for owner in program.every(ast.ClassDef):
        calls = _constructions(program, owner)
        match owner.body:
            case [ast.FunctionDef(name="forward" | "__call__", args=given) as method] if given.args:
                if given.args[0].arg not in syntax.reads(*method.body):
                    name = names.like(syntax.snake_case(owner.name))
                    function = syntax.changed(method, name=name)
                    uses = dict.fromkeys(calls, syntax.load(name))
                    yield Edit({owner: function, given.args[0]: [], **uses})
            case [ast.Pass()] if owner.bases:
                yield Edit({owner: [], **{call.func: owner.bases[0] for call in calls}})
        for call in calls:
            if program.value(call).kind == "module":
                yield Edit({call: syntax.expression("torch.nn.Identity()")})
