"""These passes do away with variables and names, once little else is left."""

import ast
from collections.abc import Iterator

from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit

_READABLE = 84  # columns: a longer line is harder to read than two short ones


def split_assignments(program: Candidate) -> Iterator[Edit]:
    """Turns `a, b = x, y` into two statements, and `(x, y)[0]` into `x`."""
    for node in program.every(ast.AST):
        match node:
            case ast.Assign(
                targets=[ast.Tuple(elts=targets)],
                value=ast.Tuple(elts=values) | ast.List(elts=values),
            ) if len(targets) == len(values):
                pairs = list(zip(targets, values, strict=True))
                swapped = (
                    syntax.binds(targets[:at]) & syntax.reads(v) for at, v in enumerate(values)
                )
                if not any(swapped):
                    yield Edit({node: [ast.Assign([t], value, lineno=0) for t, value in pairs]})
            case ast.Subscript(
                value=ast.Tuple(elts=items) | ast.List(elts=items),
                slice=ast.Constant(value=int(index)),
            ) if index < len(items):
                yield Edit({node: items[index]})
            case ast.Subscript(value=ast.Dict(keys=keys, values=items), slice=ast.Constant(wanted)):
                found = (
                    item
                    for key, item in zip(keys, items, strict=True)
                    if getattr(key, "value", key) == wanted
                )
                yield from (Edit({node: item}) for item in found)


def spread_arguments(program: Candidate) -> Iterator[Edit]:
    """Turns `f(*(x, y), **{"k": z})` into `f(x, y, k=z)`."""
    for node in program.every(ast.AST):
        match node:
            case ast.Starred(value=ast.Tuple(elts=items) | ast.List(elts=items), ctx=ast.Load()):
                yield Edit({node: items})
            case ast.keyword(arg=None, value=ast.Dict() as given):
                yield Edit({node: syntax.spread(None, given)})


def dissolve_objects(program: Candidate) -> Iterator[Edit]:
    """Replaces an object or a dict that only holds things with a variable for each."""
    names = program.new_names()
    for statement in program.every(ast.Assign):
        if not (name := syntax.assigned_name(statement)):
            continue
        uses = [n for n in program.every(ast.Name) if n.id == name and n not in statement.targets]
        members = {program.parent(use): _member(program.parent(use)) for use in uses}
        if not members or not all(members.values()):
            continue
        keys, items = (getattr(statement.value, part, []) for part in ("keys", "values"))
        given = {getattr(key, "value", ""): item for key, item in zip(keys, items, strict=False)}
        stored = {
            m for node, m in members.items() if isinstance(getattr(node, "ctx", 0), ast.Store)
        }
        if set(members.values()) <= stored | given.keys():
            new = {member: names.like(member) for member in dict.fromkeys(members.values())}
            made = [syntax.assign(new[key], item) for key, item in given.items() if key in new]
            renamed = {node: ast.Name(new[m], node.ctx) for node, m in members.items()}  # type: ignore[attr-defined]
            yield Edit({statement: made, **renamed})


def _member(node: ast.AST) -> str:
    match node:
        case ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(value=str(name))):
            return name if name.isidentifier() else ""
    return ""


def join_assignments(program: Candidate) -> Iterator[Edit]:
    """Joins two assignments in a row into one line, if the second does not need the first."""
    for first in program.every(ast.Assign):
        block = program.block_of(first)
        for second in block[block.index(first) + 1 :][:1]:
            names = syntax.assigned_name(first), syntax.assigned_name(second)
            if all(names) and names[0] not in {names[1], *syntax.reads(second)}:
                values = ", ".join(ast.unparse(s.value) for s in (first, second))  # type: ignore[attr-defined]
                yield Edit(
                    {first: syntax.statements(f"{names[0]}, {names[1]} = {values}"), second: []}
                )


def _reads_of(program: Candidate, statement: ast.stmt, name: str) -> list[ast.Name]:
    """Finds the reads of the value that this statement gives `name`, as far as its block shows."""
    block = program.block_of(statement)
    found = []
    for later in block[block.index(statement) + 1 :]:
        if name in syntax.reads(later):
            mentions = (node for node in program.every(ast.Name, later) if node.id == name)
            found += [node for node in mentions if isinstance(node.ctx, ast.Load)]
        if name in syntax.binds([later]):
            return found if isinstance(later, ast.Assign) else []
    return found


def inline_variables(program: Candidate) -> Iterator[Edit]:
    """Inlines each variable that is only another's alias, or is read once."""
    for statement in program.every(ast.Assign):
        name, value = syntax.assigned_name(statement), statement.value
        if not name or not (uses := _reads_of(program, statement, name)):
            continue
        home = program.function_of(statement)
        if any(program.function_of(use) is not home for use in uses):
            if not (isinstance(value, ast.Name) or syntax.is_literal(value)):
                continue
        elif not syntax.is_reference(value):
            line = program.source.splitlines()[uses[0].lineno - 1]
            too_long = len(line) - len(name) + len(ast.unparse(value)) > _READABLE
            if uses[1:] or too_long or program.is_conditional(uses[0]):
                continue
        yield Edit({statement: [], **dict.fromkeys(uses, value)})


def pass_as_arguments(program: Candidate) -> Iterator[Edit]:
    """Makes an argument of each tensor that a compiled function takes from outside."""
    for function in dict.fromkeys(site.root for site in program.sites if site.root):
        calls = program.calls_to(function)
        if function.args.defaults or not calls or calls[1:]:
            continue
        free = syntax.reads(function) - syntax.declared(function.body)
        reads = [n for n in program.every(ast.Name, function) if n.id in free]
        outside = list(dict.fromkeys(n.id for n in reads if program.value(n).kind == "tensor"))
        if outside:
            call, given = calls[0], function.args
            longer = syntax.changed(given, args=[*given.args, *map(ast.arg, outside)])
            passing = ast.Call(call.func, [*call.args, *map(syntax.load, outside)], call.keywords)
            definitions = [s for s in program.tree.body if syntax.assigned_name(s) in outside]
            anchor = next(s for s in program.tree.body if s in program.ancestors(call))
            moved = dict.fromkeys(definitions, ())
            copies = [syntax.substituted(definition, {}) for definition in definitions]
            yield Edit({given: longer, call: passing, **moved}, {anchor: copies})
            yield Edit({given: longer, call: passing}, note="in place")


def undecorate(program: Candidate) -> Iterator[Edit]:
    """Turns `@torch.compile` into a call, which can then join the line that uses its result."""
    for function in program.every(ast.FunctionDef):
        if not function.decorator_list or isinstance(program.parent(function), ast.ClassDef):
            continue
        decorator, name = function.decorator_list[0], function.name
        compiler = getattr(decorator, "func", decorator)
        if compiler in program.compilers:
            call = ast.Call(compiler, [syntax.load(name)], getattr(decorator, "keywords", []))
            plain = syntax.changed(function, decorator_list=function.decorator_list[1:])
            yield Edit({function: [plain, syntax.assign(name, call)]})


def define_lambdas(program: Candidate) -> Iterator[Edit]:
    """Turns a lambda that makes a compiled call into a `def`.

    That can be inlined, and has room for another line.
    """
    for statement in program.every(ast.Assign):
        name, value = syntax.assigned_name(statement), statement.value
        if name and isinstance(value, ast.Lambda) and program.holds_site(statement):
            text = f"def {name}({ast.unparse(value.args)}): return {ast.unparse(value.body)}"
            yield Edit({statement: syntax.statements(text)})


def use_lambdas(program: Candidate) -> Iterator[Edit]:
    """Makes a lambda of each function that is one expression, and is named once."""
    for function in program.every(ast.FunctionDef):
        match function:
            case ast.FunctionDef(decorator_list=[], body=[ast.Return(value=ast.expr() as value)]):
                uses = [node for node in program.every(ast.Name) if node.id == function.name]
                if len(uses) == 1 and not isinstance(program.parent(uses[0]), ast.Assign):
                    yield Edit({function: [], uses[0]: ast.Lambda(function.args, value)})


def import_torch_alone(program: Candidate) -> Iterator[Edit]:
    """Spells out `nn.` and `F.`, so that their imports can go."""
    for alias in program.every(ast.alias):
        name = syntax.imported_as(alias)
        full, statement = program.imports[name], program.statement_of(alias)
        if full.startswith("torch.") and name != "*":
            uses = [node for node in program.every(ast.Name) if node.id == name]
            yield Edit({statement: statement, **dict.fromkeys(uses, syntax.expression(full))})
        elif alias.name.startswith("torch.") or statement not in program.tree.body:
            yield Edit({statement: []})


def tidy_names(program: Candidate) -> Iterator[Edit]:
    """Takes the numbers off names that inlining made, and calls what is never read `_`."""
    free = program.new_names()
    renamed = {}
    for name in sorted(syntax.names_in(program.tree)):
        if syntax.stem_of(name) != name and (better := free.like(name)) < name:
            renamed[name] = better
    read = {node.id for node in program.every(ast.Name) if not isinstance(node.ctx, ast.Store)}
    for node in program.every(ast.Name):
        if isinstance(program.parent(node), ast.Tuple | ast.For) and node.id not in read:
            renamed[node.id] = "_"
    for old, new in renamed.items():
        fields = ((node, f) for node in program.every(ast.AST) for f in ("id", "arg", "name"))
        named = [(node, field) for node, field in fields if getattr(node, field, None) == old]
        yield Edit({node: syntax.changed(node, **{field: new}) for node, field in named})
