"""These passes shorten loops, or write them out."""

import ast
import copy
from collections.abc import Iterator

from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit

_MOST_UNROLLED = 8


def _item(program: Candidate, loop: ast.For | ast.comprehension, index: int) -> ast.expr:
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
            case ast.Call(func=ast.Attribute(value=owner, attr="items")):
                keys = getattr(syntax.expression(program.value(owner).recipe or "0"), "keys", [])
                if key := keys[index:] and ast.unparse(keys[index]):
                    return f"({key}, ({ast.unparse(owner)})[{key}])"
        text = ast.unparse(items)
        if program.value(items).length is not None:
            return f"({text})[{index}]"
        return f"list({text})[{index}]" if index else f"next(iter({text}))"

    return syntax.expression(of(loop.iter))


def _written_out(program: Candidate, loop: ast.For, indices: range) -> Edit:
    turns: list[ast.stmt] = []
    for index in indices:
        turns.append(ast.Assign([loop.target], _item(program, loop, index), lineno=0))
        turns += loop.body if index == indices[0] else copy.deepcopy(loop.body)
    return Edit({loop: turns}, note=str(indices))


def _loops(program: Candidate, until: int | None = None) -> Iterator[tuple[ast.For, int]]:
    """Yields each loop that ran, with its turns."""
    for loop in program.every(ast.For):
        if turns := program.runs(loop.body[0], until) // max(program.runs(loop, until), 1):
            yield loop, turns


def end_loops_at(program: Candidate, index: int) -> Iterator[Edit]:
    """Leaves out the turns that came after the site of that index."""
    in_all = dict(_loops(program))
    for loop, turns in _loops(program, index):
        if program.is_compiled(loop) or not program.holds_site(loop):
            continue
        if turns == 1:
            yield _written_out(program, loop, range(1))
        elif turns < in_all.get(loop, 0):
            yield Edit({loop.iter: syntax.expression(f"list({ast.unparse(loop.iter)})[:{turns}]")})


def skip_earlier_turns(program: Candidate, index: int) -> Iterator[Edit]:
    """Leaves only the site's own turn of the outermost loop around the site of that index."""
    around = [n for call in program.sites[index].stack for n in program.ancestors(call)]
    for loop, turns in _loops(program, index):
        if loop in around and program.runs(loop, index) == 1:
            yield _written_out(program, loop, range(turns - 1, turns))
            return


def skip_eager_training(program: Candidate) -> Iterator[Edit]:
    """Deletes the loops that train in eager.

    A bug seldom needs trained weights, and every later run would pay for them.

    A loop whose results the script goes on to use keeps one turn.
    """
    for loop in program.every(ast.stmt):
        if not isinstance(loop, ast.For | ast.While) or program.holds_site(loop):
            continue
        if _trains(program, loop) and not program.is_compiled(loop):
            yield Edit({loop: []})
            if isinstance(loop, ast.For):
                yield _written_out(program, loop, range(1))


def _trains(program: Candidate, loop: ast.stmt) -> bool:
    """Says whether the loop trains, in its own body or in a function that it calls."""
    calls = program.every(ast.Call, loop)
    for function in set(filter(None, map(program.callee, calls))):
        calls += program.every(ast.Call, function)
    return any(syntax.last_name(call.func) in ("backward", "step") for call in calls)


def run_loops_once(program: Candidate) -> Iterator[Edit]:
    for loop, turns in _loops(program):
        yield _written_out(program, loop, range(1))
        if turns > 1:
            yield _written_out(program, loop, range(turns - 1, turns))


def unroll_loops(program: Candidate) -> Iterator[Edit]:
    """Writes short loops out, so that the turns that matter can be told from those that do not."""
    for loop, turns in _loops(program):
        if turns <= _MOST_UNROLLED:
            yield _written_out(program, loop, range(turns))


def unroll_comprehensions(program: Candidate) -> Iterator[Edit]:
    """Writes comprehensions out, since they hide calls from inlining and items from one another."""
    for node in program.every(ast.expr):
        if not isinstance(node, ast.ListComp | ast.DictComp | ast.GeneratorExp):
            continue
        loop = node.generators[0]
        item = node.value if isinstance(node, ast.DictComp) else node.elt
        count = program.evaluations(item) // max(program.evaluations(node), 1)
        if node.generators[1:] or loop.ifs or not 0 < count <= _MOST_UNROLLED:
            continue
        turns = [_bindings(loop.target, _item(program, loop, index)) for index in range(count)]
        items = [syntax.substituted(item, turn) for turn in turns]
        if isinstance(node, ast.DictComp):
            yield Edit({node: ast.Dict([syntax.substituted(node.key, t) for t in turns], items)})
        else:
            yield Edit({node: ast.List(items, ast.Load())})


def _bindings(target: ast.expr, item: ast.expr) -> dict[str, ast.expr]:
    """Returns what each variable of a loop stands for in the turn that has this item."""
    if not isinstance(target, ast.Tuple | ast.List):
        return {syntax.last_name(target): item}
    parts = getattr(item, "elts", None) or [
        ast.Subscript(item, ast.Constant(at), ast.Load()) for at in range(len(target.elts))
    ]
    pairs = zip(target.elts, parts, strict=False)
    return {name: value for pair in pairs for name, value in _bindings(*pair).items()}


def unroll_sequentials(program: Candidate) -> Iterator[Edit]:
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


def halve_loops(program: Candidate) -> Iterator[Edit]:
    """Shortens a loop that is too long to unroll, by a number of turns that can then shrink."""
    for loop, turns in _loops(program):
        if turns > _MOST_UNROLLED:
            text = ast.unparse(loop.iter)
            for fewer in (2, turns // 2):
                kept = f"range({fewer})" if text.startswith("range") else f"list({text})[:{fewer}]"
                yield Edit({loop.iter: syntax.expression(kept)}, note=kept)
