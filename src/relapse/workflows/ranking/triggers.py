"""This module finds what sets a case off, as weighted ingredients.

It is read from the case, and nothing is run.
"""

import ast
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from relapse.model.case import Case
from relapse.model.signatures import Raises
from relapse.source import syntax
from relapse.workflows.ranking import ingredients
from relapse.workflows.ranking.ingredients import FileReader, named

ESSENTIAL = 2.0  # the weight from which an ingredient is known to matter
_COMPILED, _AROUND = 1.0, 0.3  # the weights in the code that is compiled, and in what sets it up
_STATED = 3.0  # the factor for an ingredient that the title or the error names
_PROVEN = 2.0  # the weight of an ingredient that a control takes away
_UNKNOWN = object()
_PLAIN = (ast.Constant, ast.Name, ast.Dict, ast.Tuple, ast.List, ast.Compare, ast.IfExp, ast.BoolOp)
_PLAIN_PARTS = (*_PLAIN, ast.UnaryOp, ast.expr_context, ast.cmpop, ast.boolop, ast.unaryop)
_MAKERS = {"tensor", "randn", "rand", "ones", "zeros", "arange", "linspace", "empty", "range"}


def trigger_of(case: Case, repro: ast.Module) -> dict[str, float]:
    """Returns each ingredient of a case, with a weight for how likely it is to matter."""
    declared, source = case.declared, FileReader(repro)

    def read(arguments: Mapping[str, object], options: Mapping[str, object]) -> dict[str, float]:
        reader = _Reader(source, options)
        reader.read(repro, declared.function, arguments)
        return reader.found

    weights = read(declared.arguments, {})
    controls = {v.control_name: v for v in case.variants() if v.role == "control"}.values()
    proven = {
        name for v in controls for name in weights.keys() - read(v.arguments, v.control.compile)
    }
    if any(variant.control.compile.get("dynamic") is False for variant in controls):
        proven.add(ingredients.DYNAMIC)
    if all(variant.device == "cuda" for variant in case.variants()):
        proven.add("cuda")
    weights |= dict.fromkeys(proven, _PROVEN)

    errors = (s.pattern for s in declared.signatures if isinstance(s, Raises))
    words = re.findall(r"\w+", " ".join((case.title, case.name.replace("_", " "), *errors)))
    # In prose these are no mention of `torch.tensor`, `autograd.Function`, `&` or `|`.
    stated = {named(word) for word in words if word not in ("tensor", "function", "and", "or")}
    # Prose says "hook" for `register_forward_hook`.
    stated |= {
        n for n in weights if re.fullmatch(r"\w+_\w+_\w+", n) and n.rpartition("_")[2] in stated
    }
    return {n: max(w, _COMPILED) * _STATED if n in stated else w for n, w in weights.items()}


def ingredients_of(file: ast.Module, parts: Iterable[ast.AST]) -> set[str]:
    """Returns all that these parts of a file might do, for when there is no trace of them."""
    reader = _Reader(FileReader(file), {})
    for part in parts:
        reader.visit(part, _COMPILED)
    return set(reader.found)


class _Reader:
    """Follows a repro with its arguments filled in, so that a branch not taken does not count."""

    def __init__(self, source: FileReader, options: Mapping[str, object]) -> None:
        self.found: dict[str, float] = {}
        self._source, self._options = source, options
        self._values: dict[str, object] = {}
        self._stands_for: dict[str, str] = {}  # a parameter, and the name that it was given
        self._assigned: dict[str, ast.expr] = {}

    def read(self, repro: ast.Module, function: str, arguments: Mapping[str, object]) -> None:
        entries = [n for n in repro.body if isinstance(n, ast.FunctionDef) and n.name == function]
        for statement in repro.body:
            if statement not in entries and not isinstance(statement, ast.If):
                self.visit(statement, _AROUND)
        for entry in entries:
            for parameter, default in syntax.defaults_of(entry.args).items():
                name = parameter.arg
                self._values[name] = arguments.get(name, self._value(default))
                if name in arguments:
                    self._stands_for[name] = _name_of(arguments[name])
                else:
                    self._stands_for[name] = self._source.name_of(default)
                self._add(named(self._stands_for[name]), _COMPILED)
            for statement in entry.body:
                self.visit(statement, _AROUND)

    def visit(self, node: ast.AST, weight: float) -> None:
        if isinstance(node, (ast.If, ast.IfExp)) and (taken := self._taken(node)) is not None:
            children = taken
        else:
            children = list(ast.iter_child_nodes(node))
            self._note(node, weight)
        defines = isinstance(node, (ast.FunctionDef, ast.Lambda, ast.ClassDef))
        outer = self._assigned
        if defines:
            self._assigned = {}
        if defines or (isinstance(node, ast.Call) and self._compiles(node)):
            weight = _COMPILED
        for child in children:
            self.visit(child, weight)
        self._assigned = outer
        if isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name):
            self._assigned[name.id] = self._origin(node.value)
            self._values[name.id] = self._value(node.value)

    def _note(self, node: ast.AST, weight: float) -> None:
        for word in self._source.words(node):
            # A layer is made outside the compiled code, and runs inside it.
            is_class = self._source.name_of(node)[:1].isupper()
            self._add(word, _COMPILED if is_class else weight)
        keywords = node.keywords if isinstance(node, ast.Call) else []
        given = {keyword.arg: self._value(keyword.value) for keyword in keywords if keyword.arg}
        if given.get("requires_grad"):
            self._add(ingredients.BACKWARD, _COMPILED)
        if isinstance(node, ast.Call) and self._compiles(node):
            known = {name: value for name, value in given.items() if value is not _UNKNOWN}
            for option in ingredients.of_options({**known, **self._options}):
                self._add(option, _AROUND if option == "fullgraph" else _COMPILED)
            return
        if weight < _COMPILED:
            return
        name, in_place, operands = self._operator(node)
        self._add(name, weight)
        for keyword, value in given.items():
            self._add(ingredients.of_keyword(name, keyword, value), weight / 2)
        for operand in operands:
            if name and (earlier := self._operator(self._origin(operand))[0]):
                self._add(earlier + ingredients.CHAIN + name, weight / 2)
        if in_place and operands:
            self._add(ingredients.IN_PLACE, weight)
            target = self._origin(operands[0])
            while isinstance(target, (ast.Subscript, ast.Attribute)):
                target = self._origin(target.value)
            if isinstance(target, ast.Name):
                self._add(ingredients.MUTATES_INPUT, weight)

    def _add(self, ingredient: str, weight: float) -> None:
        if ingredient and not (weight < _COMPILED and ingredient in _MAKERS):
            self.found[ingredient] = max(weight, self.found.get(ingredient, 0))

    def _operator(self, node: ast.AST) -> tuple[str, bool, list[ast.expr]]:
        match node:
            case ast.Call(func=ast.Name(id=name)) if self._stands_for.get(name):
                return *ingredients.of_operator(self._stands_for[name]), node.args
        return self._source.operator(node)

    def _origin(self, node: ast.expr) -> ast.expr:
        """Returns the expression that made this value, or the first of a list of them."""
        if isinstance(node, ast.IfExp) and (taken := self._taken(node)):
            return self._origin(taken[0])  # type: ignore[arg-type]
        if isinstance(node, (ast.List, ast.Tuple)) and node.elts:
            return self._origin(node.elts[0])
        return self._assigned.get(node.id, node) if isinstance(node, ast.Name) else node

    def _taken(self, branch: ast.If | ast.IfExp) -> list[ast.AST] | None:
        if (test := self._value(branch.test)) is _UNKNOWN:
            return None
        taken = branch.body if test else branch.orelse
        return [*taken] if isinstance(taken, list) else [taken]

    def _value(self, node: ast.expr) -> object:
        """Evaluates an expression that has only literals and arguments, and so calls nothing."""
        if all(isinstance(part, _PLAIN_PARTS) for part in ast.walk(node)):
            known = {name: value for name, value in self._values.items() if value is not _UNKNOWN}
            with suppress(Exception):
                return eval(compile(ast.Expression(node), "", "eval"), {"__builtins__": {}}, known)
        return _UNKNOWN

    @staticmethod
    def _compiles(call: ast.Call) -> bool:
        return getattr(call.func, "id", getattr(call.func, "attr", "")) in ("compile", "export")


def _name_of(value: object) -> str:
    """Returns the name of a function, a class or a dtype."""
    of_torch = re.fullmatch(r"torch\.(\w+)", repr(value))
    return of_torch[1] if of_torch else getattr(value, "__name__", "")
