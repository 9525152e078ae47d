"""Passes that shorten loops, or write them out."""

import ast
import copy
from collections.abc import Iterator

from relapse.workflows.minimize import syntax
from relapse.workflows.minimize.program import Edit, Program

_MOST_UNROLLED = 8


def _item(program: Program, loop: ast.For | ast.comprehension, index: int) -> ast.expr:
    def of(items: ast.expr) -> str:
        match items:
            case ast.Call(func=ast.Name(id="range"), args=[_]):
                return str(index)
            case ast.Call(func=ast.Name(id="enumerate"), args=[inner], keywords=[]):
                return f"({index}, {of(inner)})"
            case ast.Call(func=ast.Name(id="zip"), args=columns):
                return f"({', '.join(map(of, columns))},)"
            case ast.List(elts=listed) | ast.Tuple(elts=listed) if index < len(listed):
                if not any(isinstance(item, ast.Starred) for item in listed):
                    return ast.unparse(listed[index])
        text = ast.unparse(items)
        if program.value(items).length is not None:
            return f"({text})[{index}]"
        return f"list({text})[{index}]" if index else f"next(iter({text}))"

    return syntax.expression(of(loop.iter))


def _written_out(program: Program, loop: ast.For, indices: range) -> Edit:
    turns: list[ast.stmt] = []
    for index in indices:
        turns.append(ast.Assign([loop.target], _item(program, loop, index), lineno=0))
        turns += loop.body if index == indices[0] else copy.deepcopy(loop.body)
    return Edit({loop: turns}, note=str(indices))


def _loops(program: Program, until: int | None = None) -> Iterator[tuple[ast.For, int]]:
    """Each loop that ran, with its turns."""
    for loop in program.every(ast.For):
        if turns := program.runs(loop.body[0], until) // max(program.runs(loop, until), 1):
            yield loop, turns


def end_loops_at(program: Program, index: int) -> Iterator[Edit]:
    """Leave out the turns that came after the site of that index."""
    in_all = dict(_loops(program))
    for loop, turns in _loops(program, index):
        if program.is_compiled(loop) or not program.holds_site(loop):
            continue
        if turns == 1:
            yield _written_out(program, loop, range(1))
        elif turns < in_all.get(loop, 0):
            yield Edit({loop.iter: syntax.expression(f"list({ast.unparse(loop.iter)})[:{turns}]")})


def run_loops_once(program: Program) -> Iterator[Edit]:
    for loop, turns in _loops(program):
        yield _written_out(program, loop, range(1))
        if turns > 1:
            yield _written_out(program, loop, range(turns - 1, turns))


def unroll_loops(program: Program) -> Iterator[Edit]:
    """Once written out, the turns that matter can be told from those that do not."""
    for loop, turns in _loops(program):
        if turns <= _MOST_UNROLLED:
            yield _written_out(program, loop, range(turns))


def unroll_comprehensions(program: Program) -> Iterator[Edit]:
    """Those in compiled code, where they hide calls from inlining and items from one another."""
    for node in program.every(ast.expr):
        if not (isinstance(node, ast.ListComp | ast.DictComp) and program.is_compiled(node)):
            continue
        loop = node.generators[0]
        if node.generators[1:] or loop.ifs or not (turns := _bindings(program, loop)):
            continue
        if isinstance(node, ast.ListComp):
            yield Edit(
                {node: ast.List([syntax.substituted(node.elt, t) for t in turns], ast.Load())}
            )
        else:
            keys, values = (
                [syntax.substituted(p, t) for t in turns] for p in (node.key, node.value)
            )
            yield Edit({node: ast.Dict([*keys], values)})


def _bindings(program: Program, loop: ast.comprehension) -> list[dict[str, ast.expr]]:
    """What its variables stand for in each turn, where the survey shows that."""
    match loop.target, loop.iter:
        case ast.Name(id=name), items if (
            count := program.value(items).length or 0
        ) <= _MOST_UNROLLED:
            return [{name: _item(program, loop, index)} for index in range(count)]
        case (
            ast.Tuple(elts=[ast.Name(id=key), ast.Name(id=value)]),
            ast.Call(func=ast.Attribute(value=owner, attr="items")),
        ):
            keys = getattr(syntax.expression(program.value(owner).recipe or "None"), "keys", [])
            return [{key: k, value: ast.Subscript(owner, k, ast.Load())} for k in keys]
    return []


def unroll_sequentials(program: Program) -> Iterator[Edit]:
    names = program.new_names()
    for call in program.every(ast.Call):
        layers = program.value(call.func)
        if not (layers.chain and layers.length and len(call.args) == 1):
            continue
        if syntax.is_reference(call.func) and not program.is_conditional(call):
            name, owner = names.like("x"), ast.unparse(call.func)
            steps = "\n".join(f"{name} = {owner}[{at}]({name})" for at in range(layers.length))
            before = [syntax.assign(name, call.args[0]), *syntax.statements(steps)]
            yield Edit({call: syntax.load(name)}, {program.statement_of(call): before})


def halve_loops(program: Program) -> Iterator[Edit]:
    """For a loop too long to unroll: count its turns with a number, which can then shrink."""
    for loop, turns in _loops(program):
        if turns > _MOST_UNROLLED:
            text = ast.unparse(loop.iter)
            for fewer in (2, turns // 2):
                kept = f"range({fewer})" if text.startswith("range") else f"list({text})[:{fewer}]"
                yield Edit({loop.iter: syntax.expression(kept)}, note=kept)
