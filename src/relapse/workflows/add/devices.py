"""Has a reduced script take its device from the parameter `device`, as a repro does."""

import ast
import re

from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit

PARAMETER = "device"

_FACTORY = re.compile(
    r"torch\.(tensor|as_tensor|scalar_tensor|zeros|ones|full|empty|empty_strided|eye|arange"
    r"|linspace|logspace|rand|randn|randint|randperm|tri[lu]_indices|\w+_window)"
)


def wiring(program: Candidate, device: str) -> list[Edit]:
    """Returns the edits that put the parameter where the script names `device` or implies it.

    There are none if the script has another use for the parameter's name.
    """
    own = [s for s in program.tree.body if ast.unparse(s) == f"{PARAMETER} = {device!r}"]
    if PARAMETER in syntax.binds(s for s in program.tree.body if s not in own):
        return []
    parameter = syntax.load(PARAMETER)
    edits = [Edit({statement: []}) for statement in own]
    edits += [
        Edit({c: parameter}) for c in program.every(ast.Constant) if _names(c, device, program)
    ]
    for call in program.every(ast.Call):
        match call:
            case ast.Call(func=ast.Attribute(value=moved, attr="cuda"), args=[], keywords=[]):
                edits.append(Edit({call: _moved(moved)}))
            case _ if device == "cpu" and _makes_a_tensor(call, program):
                keywords = [*call.keywords, ast.keyword(PARAMETER, parameter)]
                edits.append(Edit({call: syntax.changed(call, keywords=keywords)}))
            case _ if device == "cpu" and _makes_a_model(call, program):
                edits.append(Edit({call: _moved(call)}))
    return edits


def _names(constant: ast.Constant, device: str, program: Candidate) -> bool:
    """Says whether it chooses the device. On a GPU, a tensor kept on the CPU stays there."""
    above = program.parent(constant)
    return constant.value == device and isinstance(above, ast.Call | ast.keyword)


def _moved(value: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(value, "to", ast.Load()), [syntax.load(PARAMETER)], [])


def _makes_a_tensor(call: ast.Call, program: Candidate) -> bool:
    is_placed = any(keyword.arg in (PARAMETER, None) for keyword in call.keywords)
    return bool(_FACTORY.fullmatch(program.dotted(call.func))) and not is_placed


def _makes_a_model(call: ast.Call, program: Candidate) -> bool:
    """Says whether it constructs a module that is no part of another."""

    def constructs(node: ast.AST) -> bool:
        is_class = isinstance(node, ast.Call) and syntax.last_name(node.func)[:1].isupper()
        return is_class and program.value(node).kind == "module"

    above = program.ancestors(call)
    return constructs(call) and not any(constructs(a) or isinstance(a, ast.ClassDef) for a in above)
