"""Cuts the operators of one program loose, for use in another."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from relapse.source import syntax
from relapse.source.candidate import Candidate
from relapse.source.operators import (
    GETITEM,
    family_of,
    name_in_source,
    siblings_of,
    usual_name,
    writes,
)
from relapse.workflows.hunt.mixtures import HOLES, Fragment

_FUNCTION = re.compile(r"torch\.((nn\.functional|linalg|fft|special)\.|_foreach_)?[a-z]\w*")
# These draw, leave memory unwritten, hide their aliases, or reach beyond their operands.
_UNFIT = re.compile(
    r"rand|empty|normal_|^normal|bernoulli|dropout|nomial|uniform|exponential_|poisson|rrelu|seed"
    r"|^(set|use|register|record|from|share|pin)_|^(save|load|compile|cond|cuda|cpu|device|item)$"
    r"|grad|backward|autocast|resize|storage|sparse|nested|quantize|numpy|_mode$|_loop$"
    r"|^__|^slice_inverse$|qparams|cauchy|geometric|unsafe_"
)
_VIEWS = {"view", "transpose", "t", "unsqueeze", "split", "permute", "narrow", "select", "unfold"}
_VIEWS |= {"view_as", "expand_as", "unflatten", "as_strided", "conj", "T", "mT", "real", "imag"}
_VIEWS |= {GETITEM}
# One bug's programs may differ in which of these they have.
_COARSER = dict.fromkeys(
    ("indexing", "select", "narrow", "transpose", "squeeze", "unsqueeze"), "view"
)
_COARSER |= {"assignment by index": "copy"}
_KINDS_OF_DTYPE = {"float16": "half precision", "int": "narrow integers", "complex": "complex"}
_LONGEST = 80  # characters


class _Unfit(Exception):
    pass


def fragments_of(source: str) -> set[Fragment]:
    """Returns each operator alone, with those that feed it, and with each sibling in its place."""
    program, found = Candidate(source), set()
    for node in program.every(ast.AST):
        for depth in (1, 2) if _is_operator(program, node) else ():
            with suppress(_Unfit):
                text = ast.unparse(ast.fix_missing_locations(_Cutter(program).cut(node, depth)))
                name = name_in_source(node)
                others = siblings_of(name) if depth == 1 and isinstance(node, ast.Call) else []
                texts = [text, *(text.replace(f".{name}(", f".{new}(") for new in others)]
                fit = (text for text in texts if HOLES[0] in text and len(text) <= _LONGEST)
                found |= {Fragment(_role(node), text) for text in fit}
    return found


def fragments_for(calls: Iterable[str]) -> set[Fragment]:
    """Returns a fragment for each of these calls, which have holes, that a mixture may make."""
    nodes = {text: syntax.expression(text) for text in calls}
    fit = {text: node for text, node in nodes.items() if not _UNFIT.search(name_in_source(node))}
    return {Fragment(_role(node), text) for text, node in fit.items()}


def traits_of(program: Candidate) -> tuple[frozenset[str], frozenset[str]]:
    """Returns the operators of a program's compiled code, and the circumstances in which they run.

    Both are coarse enough for one bug's programs to have them in common.
    """
    operators, writers, circumstances = set[str](), set[str](), set[str]()
    for node in program.compiled_code:
        value, name = program.value(node), name_in_source(node)
        if name and (isinstance(node, ast.stmt) or writes(name) or "tensor" in value.kind):
            plain = usual_name(name.removeprefix("_foreach_"))
            (writers if writes(name) else operators).add(_COARSER.get(plain, plain))
        if value.dtype not in (None, "float32", "int64", "bool"):
            kinds = (kind for part, kind in _KINDS_OF_DTYPE.items() if part in value.dtype)
            circumstances.add(next(kinds, value.dtype))
    circumstances |= {"backward" for site in program.sites if site.is_backward}
    circumstances |= {"mutation"} if writers else set()
    circumstances |= set(_settings_of(program))
    # Beside another operator, it seldom matters which one does the writing.
    return frozenset((operators or writers) - {""}), frozenset(circumstances)


def _settings_of(program: Candidate) -> Iterator[str]:
    """Yields how it is compiled. Of several options that are set together, the first is enough."""
    yield from syntax.mentions(program.tree) & {"cpp_wrapper"}
    for node in program.every(ast.AST):
        match node:
            case ast.keyword("dynamic", ast.Constant(True)):
                yield "dynamic"
            case ast.Constant(True) if program.variable_for(node) == "dynamic":
                yield "dynamic"
            case ast.keyword("options", ast.Dict([ast.Constant(str(key)), *_])) | ast.Assign(
                [ast.Name("options")], ast.Dict([ast.Constant(str(key)), *_])
            ):
                yield key.partition(".")[0]
            case ast.Call(ast.Attribute(owner, "patch"), [], [ast.keyword(str(key)), *_]):
                if syntax.last_name(owner).endswith("config"):
                    yield key


def _role(node: ast.AST) -> str:
    name = name_in_source(node)
    if writes(name):
        return "mutation"
    return "view" if family_of(name)[0] in _VIEWS else "consumer"


def _is_operator(program: Candidate, node: ast.AST) -> bool:
    name = name_in_source(node)
    imported = program.dotted(node.func) if isinstance(node, ast.Call) else ""
    fits = not (_UNFIT.search(name) or syntax.is_literal(node))
    return bool(name) and fits and (not imported or bool(_FUNCTION.fullmatch(imported)))


class _Cutter:
    """Cuts one fragment out of a program.

    Literals stay, as do parameters that default to one. Any other operand becomes a hole.
    """

    def __init__(self, program: Candidate) -> None:
        self._program, self._holes = program, dict[str, str]()
        self._defaults: dict[str, ast.expr | None] = {"device": syntax.load("device")}
        for given in program.every(ast.arguments):
            for parameter, default in syntax.defaults_of(given).items():
                if parameter in given.kwonlyargs and syntax.is_literal(default):
                    self._defaults[parameter.arg] = default

    def cut(self, node: ast.AST, depth: int) -> ast.AST:
        if syntax.is_literal(node) or not isinstance(node, ast.expr | ast.stmt | ast.keyword):
            return node
        if default := self._defaults.get(getattr(node, "id", "")):
            return default
        if isinstance(node, ast.Attribute) and self._program.dotted(node):
            return syntax.expression(self._program.dotted(node))
        above = self._program.parent(node)
        is_target = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
        is_method = getattr(above, "func", None) is node
        if (
            is_target
            or is_method
            or isinstance(node, ast.keyword | ast.Slice | ast.Tuple | ast.List)
        ):
            return syntax.changed(node, **dict(self._parts(node, depth)))
        if depth and _is_operator(self._program, node):
            return syntax.changed(node, **dict(self._parts(node, depth - 1)))
        key = ast.unparse(node)
        if key not in self._holes and len(self._holes) == len(HOLES):
            raise _Unfit
        return syntax.load(self._holes.setdefault(key, HOLES[len(self._holes) % len(HOLES)]))

    def _parts(self, node: ast.AST, depth: int) -> Iterator[tuple[str, object]]:
        for name, part in ast.iter_fields(node):
            if isinstance(part, list):
                yield name, [self.cut(item, depth) for item in part]
            elif isinstance(part, ast.AST):
                yield name, self.cut(part, depth)
