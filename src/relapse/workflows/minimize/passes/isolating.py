"""Makes the largest cut: a new script that has only the compiled function and its calls.

Trainers, loaders and test cases come in more shapes than passes could take apart. This leaves them
all behind at once. It works best on a function whose helpers and modules have been inlined.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from relapse.model.parsing import parse
from relapse.source import syntax, writer
from relapse.source.candidate import Candidate, Edit, Site, source_of
from relapse.source.observations import Value

_MOST_REPLAYED = 4
# A plain sum of a softmax or a norm has no gradient to speak of.
_BACKWARDS = ("{}.sin().sum().backward()", "{}[0].sin().sum().backward()")
# One tensor may hold indices into tables of several sizes, so that its range suits none of them.
_RANGE = re.compile(r"torch\.randint\(-?\d+, \d+,")


def wrap_sequentials(program: Candidate) -> Iterator[Edit]:
    """Gives a compiled `nn.Sequential` a function, in which its layers can be inlined."""
    names = program.new_names()
    for compiler in program.compilers:
        for model in _given_to(program, compiler):
            if program.value(model).chain:
                layers, forward = names.like("layers"), names.like("forward")
                function = syntax.statements(f"def {forward}(x): return {layers}(x)")
                before = [syntax.assign(layers, syntax.changed(model)), *function]
                yield Edit({model: syntax.load(forward)}, {program.statement_of(model): before})


def isolated(program: Candidate) -> Iterator[list[str]]:
    """Yields scripts that replay ever more of the calls.

    Each comes in forms, of which one may run.
    """
    calls = [site for site in program.sites if not site.is_backward]
    if not (calls and (function := calls[-1].root) and program.compilers):
        return
    calls = [site for site in calls if site.root is function]
    name, definitions = _on_its_own(program, function)
    endings = _BACKWARDS if program.sites[-1].is_backward else ("{}",)
    for replayed in ([calls[-1]], [calls[0], calls[-1]], calls[-_MOST_REPLAYED:])[: len(calls)]:
        tails = ([_replay(name, site, ending) for site in replayed] for ending in endings)
        scripts = (_with_what_it_needs(program, [*definitions, *tail]) for tail in tails)
        forms = [script for script in scripts if script]
        yield [*forms, *(_RANGE.sub("torch.randint(0, 2,", form) for form in forms)]


def _on_its_own(program: Candidate, function: ast.FunctionDef) -> tuple[str, list[ast.stmt]]:
    """Returns the compiled function's name and definition, with fresh values for those it read."""
    names = program.new_names()
    is_method = isinstance(program.parent(function), ast.ClassDef)
    receiver = function.args.args[:1] if is_method else []
    own = syntax.locals_of(function) - {parameter.arg for parameter in receiver}
    options = _options(program, function)

    swaps: dict[ast.AST, ast.AST | list[ast.AST]] = {parameter: [] for parameter in receiver}
    fresh: dict[tuple[str, str], str] = {}
    for node in (n for part in (*function.body, *options) for n in program.every(ast.expr, part)):
        value = program.value(node)
        if not (value.recipe and _is_outside(program, node, own)):
            continue
        if not swaps.keys().isdisjoint(program.ancestors(node)):
            continue
        if value.kind == "constant":
            swaps[node] = syntax.expression(value.recipe)
        elif value.kind in ("tensor", "tensors", "module"):
            key = ast.unparse(node), value.recipe
            fresh[key] = fresh.get(key) or names.like(syntax.last_name(node) or _noun(value))
            swaps[node] = syntax.load(fresh[key])
    for statement in program.every(ast.stmt, function):
        targets = getattr(statement, "targets", [getattr(statement, "target", statement)])
        if any(
            syntax.root_name(t) == p.arg for t in targets for p in receiver if t is not statement
        ):
            swaps.setdefault(statement, [])

    name, compiled = function.name.strip("_") or "function", names.like("compiled")
    name = names.like(name) if name in {*syntax.reads(function), *fresh.values()} else name
    call = ast.Call(syntax.expression("torch.compile"), [syntax.load(name)], options)
    moved = [syntax.changed(function, name=name, decorator_list=[]), syntax.assign(compiled, call)]
    made = syntax.statements("\n".join(f"{new} = {recipe}" for (_, recipe), new in fresh.items()))
    return compiled, [*made, *program.edited([Edit(swaps)], ast.Module(moved, [])).body]


def _noun(value: Value) -> str:
    layer = re.match(r"torch\.nn\.(\w+)", value.recipe or "")
    return layer[1].lower() if layer else "x"


def _is_outside(program: Candidate, node: ast.expr, own: set[str]) -> bool:
    """Says whether it only looks up something that the function did not compute."""
    if isinstance(node, ast.Name):
        return node.id not in own
    if isinstance(node, ast.Call):  # such as `next(iter(self.heads))`
        return program.value(node).kind == "module" and not syntax.reads(node) & own
    if not isinstance(node, ast.Attribute | ast.Subscript) or syntax.is_literal(node):
        return False
    owner = program.value(node.value).kind
    return owner in ("module", "other") or (
        owner != "tensor" and _is_outside(program, node.value, own)
    )


def _options(program: Candidate, function: ast.FunctionDef) -> list[ast.keyword]:
    """Returns the options of the `torch.compile` that was given this function, or of the last."""

    def is_its(compiler: ast.expr) -> bool:
        runs = [program.value(model).callee for model in _given_to(program, compiler)]
        return syntax.first_line(function) in runs or program.statement_of(compiler) is function

    its = next(filter(is_its, program.compilers), program.compilers[-1])
    return getattr(program.parent(its), "keywords", [])


def _given_to(program: Candidate, compiler: ast.expr) -> list[ast.expr]:
    """Returns the model that `torch.compile` is called on. A decorator has none."""
    call = program.parent(compiler)
    return call.args[:1] if isinstance(call, ast.Call) and call.func is compiler else []


def _replay(compiled: str, site: Site, ending: str) -> ast.stmt:
    call = ending.format(f"{compiled}({site.arguments})")
    return syntax.statements(writer.within(site.modes, call))[0]


def _with_what_it_needs(program: Candidate, tail: Sequence[ast.stmt]) -> str | None:
    """Returns a script of `tail`, after torch's settings and whatever binds the names it reads."""
    settings = [s for s in program.every(ast.stmt) if _is_setting(program, s) and program.runs(s)]
    imports = [s for s in program.every(ast.stmt) if isinstance(s, syntax.Import)]
    plain = ast.Assign | ast.AnnAssign | syntax.Definition
    offered = [*imports, *(s for s in program.tree.body if isinstance(s, plain))]
    kept = set(settings)
    while True:
        needed = syntax.reads(*tail, *kept) - syntax.binds(tail)
        if not (more := {s for s in offered if syntax.binds([s]) & needed} - kept):
            break
        kept |= more
    head = sorted(kept, key=lambda statement: statement.lineno)
    if any(map(program.holds_site, head)):
        return None
    source = source_of(program.edited([], ast.Module([*head, *tail], [])))
    return source if source and not syntax.unbound(parse(source)) else None


def _is_setting(program: Candidate, statement: ast.stmt) -> bool:
    """Says whether it is like `torch._dynamo.config.x = 1` or `torch.set_default_dtype(...)`."""
    match statement:
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript() as target], value=value):
            owner = target if isinstance(target, ast.Attribute) else target.value
            return bool(program.dotted(owner)) and syntax.is_literal(value)
        case ast.Expr(value=ast.Call(func=called, args=given)):
            sets = syntax.last_name(called).startswith(("set_", "use_"))
            return sets and bool(program.dotted(called)) and all(map(syntax.is_literal, given))
    return False
