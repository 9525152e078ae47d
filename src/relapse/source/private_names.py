"""Finds the private names and config keys that a repro uses, which torch may take away.

Each is a dotted name, such as `torch._inductor.config.triton.cudagraphs`. Only what the source
spells out is found, and so no method of a tensor, nor a key that is computed.
"""

import ast
from collections.abc import Iterable, Iterator, Mapping

from relapse.model.parsing import parse
from relapse.source import syntax

_INDUCTOR = "torch._inductor.config"


def private_names(source: bytes, function: str) -> list[str]:
    """Returns the names that a call of `function` may meet, unless the repro allows for a lack."""
    nodes = _reachable(parse(source), function)
    scope = _Scope(nodes)
    names = [*scope.imported]
    for node in nodes:
        if isinstance(node, ast.Attribute):
            names.append(scope.dotted(node))
        elif isinstance(node, ast.Call):
            names += scope.config_keys(node)
    return list(dict.fromkeys(filter(_is_private, names)))


def option_names(compile: Mapping[str, object]) -> list[str]:
    """Returns the config keys among these arguments of `torch.compile`."""
    options = compile.get("options")
    return _under(_INDUCTOR, options) if isinstance(options, Mapping) else []


def _under(config: str, keys: Iterable[str]) -> list[str]:
    return [f"{config}.{key.replace('-', '_')}" for key in keys]


def _is_private(name: str) -> bool:
    package, *parts = name.split(".")
    # Operators other than ATen's appear only once something registers them.
    if package != "torch" or (parts[:1] == ["ops"] and parts[1:2] != ["aten"]):
        return False
    return "config" in parts or any(part[:1] == "_" and part[-2:] != "__" for part in parts)


def _reachable(module: ast.Module, function: str) -> list[ast.AST]:
    """Returns the top-level code, `function`, and the definitions that they mention."""
    unseen = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    unseen = {name: node for name, node in unseen.items() if not node.decorator_list}
    nodes: list[ast.AST] = [node for node in module.body if node not in unseen.values()]
    nodes += filter(None, [unseen.pop(function, None)])
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in unseen:
            nodes.append(unseen.pop(node.id))
        elif not _is_optional(node):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _is_optional(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        caught = {syntax.last_name(n) for h in node.handlers if h.type for n in ast.walk(h.type)}
        return not caught.isdisjoint(("ImportError", "ModuleNotFoundError", "AttributeError"))
    if isinstance(node, (ast.If, ast.IfExp)):
        return not {"hasattr", "__name__"}.isdisjoint(syntax.reads(node.test))
    return False


class _Scope:
    """Knows what the repro's variables stand for.

    A repro is short, so all its functions share one.
    """

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self.imported: list[str] = []
        self._aliases: dict[str, str] = {}
        self._values: dict[str, list[ast.expr]] = {}
        for node in nodes:
            self._aliases |= syntax.imports_in([node])
            match node:
                case ast.Import(names):
                    self.imported += [alias.name for alias in names]
                case ast.ImportFrom(module, names):
                    self.imported += [f"{module}.{one.name}" for one in names if one.name != "*"]
                case ast.Assign([ast.Name(name)], value):
                    self._values.setdefault(name, []).append(value)
                    if dotted := self.dotted(value):
                        self._aliases[name] = dotted
                case ast.Assign([ast.Subscript(ast.Name(name), key)], value):
                    self._values.setdefault(name, []).append(ast.Dict([key], [value]))

    def dotted(self, node: ast.expr) -> str:
        return syntax.dotted(node, self._aliases)

    def config_keys(self, call: ast.Call) -> list[str]:
        config, _, method = self.dotted(call.func).rpartition(".")
        if method == "patch" and config.endswith(".config"):
            match call.args:
                case [ast.Constant(str(key)), _]:
                    return _under(config, [key])
            return _under(config, self._keys_passed(call, ()))
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        if "backend" in given and ast.unparse(given["backend"]) != "'inductor'":
            return []  # another back end has options of its own
        options = given.get("options") or given.get("inductor_configs")
        return _under(_INDUCTOR, self._keys(options, ())) if options else []

    def _keys(self, node: ast.expr, seen: tuple[str, ...]) -> Iterator[str]:
        match node:
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    if key is None:
                        yield from self._keys(value, seen)
                    elif isinstance(key, ast.Constant) and isinstance(key.value, str):
                        yield key.value
            case ast.Call(ast.Name("dict")):
                yield from self._keys_passed(node, seen)
            case ast.BinOp(one, ast.BitOr(), other) | ast.IfExp(_, one, other):
                yield from (*self._keys(one, seen), *self._keys(other, seen))
            case ast.Name(name) if name not in seen:
                for value in self._values.get(name, ()):
                    yield from self._keys(value, (*seen, name))

    def _keys_passed(self, call: ast.Call, seen: tuple[str, ...]) -> Iterator[str]:
        for argument in call.args:
            yield from self._keys(argument, seen)
        for keyword in call.keywords:
            yield from [keyword.arg] if keyword.arg else self._keys(keyword.value, seen)
