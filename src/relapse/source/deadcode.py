"""This module finds the statements whose results nothing reads."""

import ast
from collections.abc import Callable, Container

from relapse.source.syntax import (
    Definition,
    Function,
    Scope,
    binds,
    blocks_of,
    changed,
    declared,
    imported_as,
    in_scope,
    reads,
)

HasEffect = Callable[[ast.Call], bool]
Dead = dict[ast.stmt, list[ast.stmt]]  # what is left of each dead statement


def unread(tree: ast.Module, has_effect: HasEffect) -> Dead:
    """Returns the statements that are dead now, and not those that only they keep alive."""
    analysis = _Liveness(tree, has_effect, spared=set(ast.walk(tree)))
    analysis.scope(tree.body)
    return analysis.remains


def clear_away(tree: ast.Module, has_effect: HasEffect, spared: Container[ast.AST]) -> None:
    """Removes dead statements until none is left but the `spared`."""
    while True:
        analysis = _Liveness(tree, has_effect, spared)
        analysis.scope(tree.body)
        remains = {dead: left for dead, left in analysis.remains.items() if dead not in spared}
        if not remains:
            return
        _remove(tree, remains)


def _remove(tree: ast.Module, remains: Dead) -> None:
    for node in ast.walk(tree):
        for block in blocks_of(node):
            block[:] = [left for old in block for left in remains.get(old, [old])]
        if getattr(node, "body", None) == [] and node is not tree:
            node.body.append(ast.Pass())  # type: ignore[attr-defined]


class _Liveness:
    """Follows variables backwards through each scope. Attributes go by their name alone."""

    def __init__(self, tree: ast.Module, has_effect: HasEffect, spared: Container[ast.AST]) -> None:
        self.remains: Dead = {}
        self._has_effect, self._spared = has_effect, spared
        self._attributes = {"forward", "backward", "setup_context"}  # torch reads these
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Store):
                self._attributes.add(node.attr)
            elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Attribute):
                self._attributes.add(node.target.attr)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self._attributes.add(node.value)

    def scope(self, body: list[ast.stmt]) -> None:
        shared = declared(body)
        for node in in_scope(body):
            if isinstance(node, Scope):
                shared |= reads(node) - binds([node])
        self._block(body, set(), shared)

    def _block(self, block: list[ast.stmt], live: set[str], always: set[str]) -> set[str]:
        """Returns the names that are live before the block, given those that are live after it."""
        for statement in reversed(block):
            left = self._left_of(statement, live | always, alone=len(block) == 1)
            if left is not None:
                self.remains[statement] = left
            if left is not None and statement not in self._spared:
                live = live | reads(*left)
            else:
                live = self._through(statement, live, always)
        return live

    def _through(self, statement: ast.stmt, live: set[str], always: set[str]) -> set[str]:
        match statement:
            case ast.With(items=items, body=body):
                return self._block(body, live, always) | reads(*items)
            case ast.If(test=test, body=body, orelse=orelse):
                either = self._block(body, live, always) | self._block(orelse, live, always)
                return either | reads(test)
            case ast.FunctionDef(body=body):
                self.scope(body)
            case ast.ClassDef():
                self._members(statement)
            case ast.Assign():
                live = live - binds([statement])
            case _:  # a loop or a `try`, where any statement may follow any other
                for block in blocks_of(statement):
                    self._block(block, set(), always | live | reads(statement))
        return live | reads(statement)

    def _members(self, owner: ast.ClassDef) -> None:
        for member in owner.body:
            if isinstance(member, Function):
                self.scope(member.body)
                if member.name not in self._attributes and not member.name.startswith("__"):
                    self.remains[member] = []
            elif isinstance(member, ast.Pass) and len(owner.body) > 1:
                self.remains[member] = []

    def _left_of(self, statement: ast.stmt, live: set[str], alone: bool) -> list[ast.stmt] | None:
        """Returns what is left of a dead statement, or None if it is needed as it is."""
        match statement:
            case ast.Pass() if not alone:
                return []
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Name(id=same)) if name == same:
                return []
            case ast.Assign(targets=targets, value=value):
                if not any(self._is_read(target, live) for target in targets):
                    return [ast.Expr(value)] if self._matters(value) else []
            case ast.Expr(value=value) if not self._matters(value):
                return []
            case ast.Import(names=names) | ast.ImportFrom(names=names):
                # Any edit may bring in a fresh tensor, so torch itself stays.
                used = [a for a in names if imported_as(a) in live or a.name in ("*", "torch")]
                if len(used) < len(names):
                    return [changed(statement, names=used)] if used else []
            case ast.With() | ast.If() | ast.For():
                empty = all(isinstance(s, ast.Pass) for b in blocks_of(statement) for s in b)
                if empty and not binds([statement]) & live:
                    return []
        return [] if isinstance(statement, Definition) and statement.name not in live else None

    def _is_read(self, target: ast.expr, live: set[str]) -> bool:
        match target:
            case ast.Name(id=name):
                return name in live
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return any(self._is_read(item, live) for item in items)
            case ast.Attribute(value=ast.Name(id="self" | "ctx"), attr=name):
                return name in self._attributes
        return True

    def _matters(self, value: ast.expr) -> bool:
        return any(
            isinstance(node, ast.Yield | ast.YieldFrom | ast.Await | ast.NamedExpr)
            or (isinstance(node, ast.Call) and self._has_effect(node))
            for node in ast.walk(value)
        )
