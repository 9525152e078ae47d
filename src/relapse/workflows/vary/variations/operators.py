"""These variations change what a program's compiled code does."""

import ast
from collections.abc import Iterator

from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit
from relapse.source.operators import SIGNS, family_of, siblings_of, writes
from relapse.workflows.vary.variations.variation import Variation, quoted, swapping

_HAS_A_FORM_IN_PLACE = {
    *("add", "bitwise_and", "eq", "neg", "sin", "relu", "cumsum", "clamp", "clamp_min", "addcmul"),
    *("addmm", "transpose", "t", "unsqueeze", "tril", "index_add", "index_fill", "index_put"),
    *("scatter", "scatter_reduce", "masked_fill", "nan_to_num", "as_strided"),
}
_SIGN_OF = {name: sign for sign, name in SIGNS.items()}


def siblings(program: Candidate) -> Iterator[Variation]:
    def of(node: ast.AST) -> Iterator[Variation]:
        match node:
            case ast.Call(func=ast.Attribute(attr=old) as called):
                swaps = {
                    new: {called: syntax.changed(called, attr=new)} for new in siblings_of(old)
                }
            case ast.BinOp(op=sign) | ast.AugAssign(op=sign) | ast.Compare(ops=[sign]):
                old, swaps = SIGNS.get(type(sign), ""), {}
                for new in (new for new in siblings_of(old) if new in _SIGN_OF):
                    other = _SIGN_OF[new]()
                    field = {"ops": [other]} if isinstance(node, ast.Compare) else {"op": other}
                    swaps[new] = {node: syntax.changed(node, **field)}  # type: ignore[dict-item]
            case _:
                return
        for new, swap in swaps.items():
            yield Variation("operator", f"{new} in place of {old} in {quoted(node)}", [Edit(swap)])

    yield from syntax.interleaved(map(of, program.compiled_code))


def in_place(program: Candidate) -> Iterator[Variation]:
    for node in program.compiled_code:
        match node:
            case ast.AugAssign(target=target, op=sign, value=value):
                read = syntax.expression(ast.unparse(target))
                new = ast.Assign([target], ast.BinOp(read, sign, value), lineno=0)
                yield Variation("in place", f"{quoted(node)} out of place", [Edit({node: new})])
            case ast.Call(func=ast.Attribute(value=owner, attr=name) as called) if (
                program.value(owner).kind == "tensor" and program.value(node).kind == "tensor"
            ):
                if not (writes(name) or _HAS_A_FORM_IN_PLACE & {*family_of(name)}):
                    continue
                other = name[:-1] if writes(name) else f"{name}_"
                call = syntax.changed(node, func=syntax.changed(called, attr=other))
                edit, statement = Edit({node: call}), program.parent(node)
                if isinstance(statement, ast.Expr) and isinstance(owner, ast.Name):
                    edit = Edit({statement: syntax.assign(owner.id, call)})
                way = "out of place" if writes(name) else "in place"
                yield Variation("in place", f"{quoted(node)} {way}", [edit])
            case ast.BinOp(left=left, op=sign, right=right) if (
                type(sign) in SIGNS and program.value(left).kind == "tensor"
            ):
                method = ast.Attribute(left, f"{SIGNS[type(sign)]}_", ast.Load())
                edit = Edit({node: ast.Call(method, [right], [])})
                yield Variation("in place", f"{quoted(node)} in place", [edit])


def constants(program: Candidate) -> Iterator[Variation]:
    def of(constant: ast.Constant) -> Iterator[Variation]:
        old, node = constant.value, program.parent(constant)
        if not isinstance(old, int | float):
            return
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            old = -old
        else:
            node = constant
        where = next(a for a in program.ancestors(node) if not isinstance(a, _PARTS))
        where = syntax.load(name) if (name := program.variable_for(node)) else where
        others = [not old] if isinstance(old, bool) else [old + 1, 0, 1, -1, -old]
        for new in dict.fromkeys(type(old)(new) for new in others if new != old):
            words = f"{new} in place of {old} in {quoted(where)}"
            yield Variation("constant", words, [swapping(node, repr(new))])

    inside = program.compiled_code
    read = {node.id for node in inside if isinstance(node, ast.Name)}
    calls = {site.call for site in program.sites}

    def is_handed_in(constant: ast.Constant) -> bool:
        """Says whether it reaches compiled code as an argument, or through a variable."""
        return program.parent(constant) in calls or program.variable_for(constant) in read

    written = [node for node in inside if isinstance(node, ast.Constant)]
    written += [c for c in program.every(ast.Constant) if c not in written and is_handed_in(c)]
    yield from syntax.interleaved(map(of, written))


_PARTS = ast.keyword | ast.Slice | ast.Tuple | ast.List
