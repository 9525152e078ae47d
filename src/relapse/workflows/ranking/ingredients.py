"""This module names what a program is made of, in words that a case and a model can share.

An ingredient is a string that can be shown as it is: an operator, a dtype or another name
("cumsum"), an operator on another's result ("ones → cumsum"), an option, or a phrase.
"""

import ast
from collections.abc import Iterator, Mapping

from relapse.source import operators, syntax

BACKWARD = "a backward pass"
DYNAMIC = "dynamic shapes"
IN_PLACE = "an in-place update"
MUTATES_INPUT = "mutation of an input or buffer"
CHAIN = " → "

_SYNONYMS = {
    BACKWARD: "backward grad requires_grad gradient gradients",
    DYNAMIC: "mark_dynamic maybe_mark_dynamic dynamic_shapes",
    "autograd.Function": "function",
    "namedtuple": "named_tuple",
}
_PHRASE = {word: phrase for phrase, words in _SYNONYMS.items() for word in words.split()}
# Any neural network has these, however few cases do, so they say little about one.
EVERYDAY = {
    *("add", "sub", "mul", "div", "matmul", "linear", "sum", "mean", "view", "transpose", "cat"),
    *("indexing", "contiguous", "tensor", "int64", "append", BACKWARD, IN_PLACE),
}
# Most models have a good many of these, so one of them is no reason to suspect a case.
_COMMON = {
    *("conv1d", "conv2d", "layer_norm", "batch_norm", "rms_norm", "group_norm", "embedding"),
    *("relu", "gelu", "silu", "tanh", "sigmoid", "softmax", "dropout", "cross_entropy", "pad"),
    *("avg_pool2d", "max_pool2d", "interpolate", "scaled_dot_product_attention", "masked_fill"),
    *("sin", "cos", "exp", "log", "sqrt", "rsqrt", "pow", "neg", "abs", "clamp", "eq", "lt", "gt"),
    *("clone", "detach", "stack", "split", "chunk", "squeeze", "unsqueeze", "arange", "item"),
    *("ones", "zeros", "randn", "rand", "sequential", "parameter", "float16", "bfloat16", "cuda"),
    *("autocast", "no_grad", "fullgraph", "assignment to an attribute", DYNAMIC, MUTATES_INPUT),
}
# Any mask has these. A program that lacks one may lack a trigger, but having it says nothing.
EMPTY_WORDS = {"all", "bool"}
# Nor does any program go without these functions of Python's.
_PLAIN_PYTHON = {
    *("all", "bool", "dict", "enumerate", "int", "isinstance", "len", "list", "object", "print"),
    *("range", "str", "super", "tuple", "type", "zip"),
}
_PROPERTIES = {*operators.PROPERTIES, "grad", "data"}  # of a tensor
_CONSTRUCTS: Mapping[type, str] = {
    ast.ExceptHandler: "try and except",
    ast.Raise: "raise",
    ast.Delete: "del",
    ast.Yield: "yield",
    ast.YieldFrom: "yield",
    ast.Match: "match",
    ast.While: "while",
    ast.Global: "global",
    ast.Nonlocal: "nonlocal",
    ast.JoinedStr: "an f-string",
    ast.Set: "set",
}


def is_telling(ingredient: str) -> bool:
    """Says whether it is more than any network has."""
    return not (EVERYDAY | EMPTY_WORDS).issuperset(ingredient.split(CHAIN))


def is_rare(ingredient: str) -> bool:
    """Says whether few models have it."""
    return any(is_telling(part) and part not in _COMMON for part in ingredient.split(CHAIN))


def named(name: str) -> str:
    """Returns the ingredient that a name stands for, or "" for one that says nothing."""
    usual = operators.usual_name(name)
    return _PHRASE.get(usual, usual)


def of_operator(name: str) -> tuple[str, bool]:
    """Returns an operator's ingredient, and whether it writes to its first argument."""
    return named(name), operators.writes(name)


def of_keyword(operator: str, keyword: str, value: object) -> str:
    """Returns the ingredient for a keyword argument.

    A flag or a mode counts with its value, and any other argument by being given.
    """
    if not operator or keyword in ("device", "dim", "requires_grad") or value is None:
        return ""
    return f"{operator}({keyword}={value if isinstance(value, (bool, str)) else '…'})"


def of_options(options: Mapping[str, object]) -> set[str]:
    """Returns the ingredients for the options of `torch.compile`.

    The back end is left out, since a repro names the least that it needs.
    """
    found = {DYNAMIC} if options.get("dynamic") else set()
    found |= {"fullgraph"} if options.get("fullgraph") else set()
    mode = str(options.get("mode"))
    found |= {"max_autotune"} if mode.startswith("max-autotune") else set()
    found |= {"cudagraphs"} if mode in ("max-autotune", "reduce-overhead") else set()
    if isinstance(settings := options.get("options"), Mapping):
        found |= {str(key).rpartition(".")[2] for key, value in settings.items() if value}
    return found


class FileReader:
    """Reads ingredients off the nodes of one file."""

    def __init__(self, tree: ast.AST) -> None:
        self._imported = syntax.imports_in(ast.walk(tree))
        self._own: set[str] = set()  # names that the file made up, which no other would share
        for node in ast.walk(tree):
            if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
                self._own.add(node.name)
            elif isinstance(node, ast.arg):
                self._own.add(node.arg)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._own.add(node.id)
        # In `torch.nn.functional.relu`, only the last part says anything.
        parents = (node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute))
        self._packages = {id(node) for node in parents if self._is_imported(node)}
        self._called = {id(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}

    def _is_imported(self, node: ast.expr) -> bool:
        return bool(syntax.dotted(node, self._imported))

    def name_of(self, node: ast.AST) -> str:
        """Returns a node's name as it is spelled, or "" for one of the file's own."""
        if isinstance(node, ast.Attribute):
            is_method = id(node) in self._called and getattr(node.value, "id", "") != "self"
            is_named = is_method or node.attr in _PROPERTIES or self._is_imported(node)
            return node.attr if is_named else ""
        if isinstance(node, ast.Name) and node.id not in self._own:
            is_plain = node.id in _PLAIN_PYTHON and node.id not in self._imported
            return "" if is_plain else self._imported.get(node.id, node.id).rpartition(".")[2]
        return ""

    def words(self, node: ast.AST) -> Iterator[str]:
        """Yields what this one node names, and what it asks of Python."""
        if id(node) not in self._packages:
            yield named(self.name_of(node))
        yield _CONSTRUCTS.get(type(node), "")
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield "assignment to an attribute"
        elif isinstance(node, ast.Constant) and isinstance(node.value, complex):
            yield "complex64"
        elif isinstance(node, ast.FunctionDef) and node.name.startswith("__"):
            yield named(node.name)
        elif isinstance(node, ast.Call) and self.name_of(node.func) == "patch":
            yield from (keyword.arg or "" for keyword in node.keywords)

    def operator(self, node: ast.AST) -> tuple[str, bool, list[ast.expr]]:
        """Returns a node's operator as an ingredient, whether it writes, and its operands."""
        match node:
            case ast.Call(func=ast.Attribute(value=owner) as f) if not self._is_imported(owner):
                return *of_operator(self.name_of(f)), [owner, *node.args]
            case ast.Call():
                return *of_operator(self.name_of(node.func)), node.args
            case ast.Subscript(ctx=ast.Store()):
                return *of_operator(operators.SETITEM), [node.value]
            case ast.Attribute(attr="T" | "mT") | ast.Subscript():
                operands = [node.value]
            case ast.AugAssign():
                operands = [node.target, node.value]
            case ast.BinOp():
                operands = [node.left, node.right]
            case ast.UnaryOp() if not isinstance(node.operand, ast.Constant):
                operands = [node.operand]
            case ast.Compare():
                operands = [node.left]
            case _:
                return "", False, []
        return *of_operator(operators.name_in_source(node)), operands
