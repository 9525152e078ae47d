"""Joins a script to what its eager run showed, and makes new candidates from it by edits."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from relapse.model.failure import Failure
from relapse.model.parsing import parse
from relapse.source import deadcode, syntax
from relapse.source.observations import SURVEYED, Observations, Value, span_of
from relapse.source.syntax import Function

N = TypeVar("N", bound=ast.AST)

# Calls that are made for what they do, not for what they return.
_ACTION = re.compile(
    r".*[^_]_|(set|register|mark|reset|load|wait|record)(_.*)?|(manual_)?seed|backward|step|eval"
    r"|zero_grad|train|append|extend|insert|pop|popitem|update|setdefault|setattr|next|__init__"
)
_READ = ast.Load()
_NEED_A_GPU = tuple(
    f"torch.cuda.{name}"
    for name in ("CUDAGraph", "Event", "Stream", "current_stream", "default_stream", "synchronize")
)
_COMPILE = ("torch.compile", "torch.compiler.compile")


@dataclass(frozen=True)
class Edit:
    """Lists nodes to replace, and statements to insert. New nodes may hold the program's own.

    A list stands for any number of nodes where the program has a list: `[]` deletes.
    """

    swaps: Mapping[Any, ast.AST | Sequence[ast.AST]]  # by the program's own nodes
    before: Mapping[ast.stmt, Sequence[ast.stmt]] = field(default_factory=dict)
    note: str = ""  # tells apart the edits that one pass proposes for one node


class Size(NamedTuple):
    """Measures a script. Smaller is better, and the first field counts the most."""

    lines: int
    nodes: int
    numbers: int


def size_of(source: str) -> Size:
    room = syntax.WIDTH - 4  # in the end, all of it may be indented once more
    lengths = [len(line) for line in source.splitlines() if line.strip()]
    nodes = list(ast.walk(parse(source)))
    numbers = [getattr(node, "value", None) for node in nodes]
    return Size(
        sum(1 if length <= room else 2 + length // room for length in lengths),
        len(nodes),
        sum(number for number in numbers if type(number) is int),
    )


@dataclass(frozen=True)
class Site:
    """Says where the script made a compiled call, or began a backward pass."""

    label: str
    is_backward: bool
    stack: tuple[ast.Call, ...]  # the calls that led to it, outermost first
    root: ast.FunctionDef | None  # the first of the script's functions that it ran
    arguments: str  # like the call's own, as source
    modes: tuple[str, ...]  # what was in force, such as "torch.no_grad()"

    @property
    def call(self) -> ast.Call:
        return self.stack[-1]


class Candidate:
    def __init__(self, source: str, seen: Observations = Observations()) -> None:  # noqa: B008
        self.source = source
        self.tree = parse(source)
        self._seen = seen
        self._nodes = list(syntax.in_order(self.tree))
        self._parents = {c: node for node in self._nodes for c in ast.iter_child_nodes(node)}

    # What the text says

    def every(self, kind: type[N], within: ast.AST | None = None) -> list[N]:
        nodes = syntax.in_order(within) if within else self._nodes
        return [node for node in nodes if isinstance(node, kind)]

    def parent(self, node: ast.AST) -> ast.AST:
        return self._parents[node]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(n for n in (node, *self.ancestors(node)) if isinstance(n, ast.stmt))

    def function_of(self, node: ast.AST) -> Function | None:
        return next((n for n in self.ancestors(node) if isinstance(n, Function)), None)

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        return next(b for b in syntax.blocks_of(self.parent(statement)) if statement in b)

    def is_conditional(self, node: ast.expr) -> bool:
        """Says whether its statement might run without evaluating it exactly once."""
        statement = self.statement_of(node)
        lazy = syntax.Scope | ast.IfExp | ast.BoolOp | ast.While
        for above in self.ancestors(node):
            if isinstance(above, lazy) or above is statement:
                return isinstance(above, lazy)
        return False

    @cached_property
    def imports(self) -> dict[str, str]:
        return syntax.imports_in(self._nodes)

    def dotted(self, node: ast.AST) -> str:
        return syntax.dotted(node, self.imports)

    @cached_property
    def compilers(self) -> list[ast.expr]:
        """Returns each mention of `torch.compile`, however it is spelled."""
        return [node for node in self.every(ast.expr) if self.dotted(node) in _COMPILE]

    @cached_property
    def compile_calls(self) -> list[ast.expr]:
        """Returns each call of `torch.compile` or a repro's `compile`, and each bare decorator."""
        found: list[ast.expr] = []
        for node in self.every(ast.expr):
            if node in self.compilers or getattr(node, "id", "") == "compile":
                above = self.parent(node)
                if isinstance(above, ast.Call) and above.func is node:
                    found.append(above)
                elif isinstance(above, syntax.Definition):
                    found.append(node)
        return found

    def new_names(self) -> syntax.Names:
        return syntax.Names(syntax.names_in(self.tree))

    # What the eager run showed

    @property
    def surveyed(self) -> bool:
        return bool(self._seen.events)

    @property
    def ran_to_its_end(self) -> bool:
        return self._seen.finished

    @property
    def uses_gpu(self) -> bool:
        """Says whether the eager run used a GPU. If that run died, the syntax has to tell."""
        calls = self.every(ast.Call)
        if not self._seen.values:
            texts = (c.value for c in self.every(ast.Constant) if isinstance(c.value, str))
            named = any(text.partition(":")[0] == "cuda" for text in texts)
            return named or any(syntax.last_name(call.func) == "cuda" for call in calls)
        called = {self.dotted(call.func) for call in calls if self.evaluations(call.func)}
        return "cuda" in self._seen.devices or not called.isdisjoint(_NEED_A_GPU)

    def value(self, node: ast.AST) -> Value:
        """Returns what an expression came to, which is of kind "other" where nothing is known."""
        known = isinstance(node, ast.expr) and self._seen.values.get(span_of(node))
        return known or Value("other")

    def runs(self, statement: ast.stmt, until: int | None = None) -> int:
        """Counts how often a statement began: in all, or until the site of that index had ended."""
        counts = self._seen.runs.get(span_of(statement), {})
        return sum(count for clock, count in counts.items() if until is None or clock <= until)

    def evaluations(self, node: ast.expr) -> int:
        return self._seen.evaluations.get(span_of(node), 0)

    def variable_for(self, literal: ast.expr) -> str | None:
        """Returns the variable or parameter that is given this literal, alone or among others."""
        above = self.parent(literal)
        while isinstance(above, ast.Tuple | ast.List | ast.Set):
            literal, above = above, self.parent(above)
        if isinstance(above, ast.arguments):
            return next(p.arg for p, d in syntax.defaults_of(above).items() if d is literal)
        return syntax.assigned_name(above)

    def is_used(self, literal: ast.expr) -> bool:
        """Says whether the program uses it in eager, and not only in a back end or a pass."""
        if name := self.variable_for(literal):
            return any(read.id == name and self.evaluations(read) for read in self.every(ast.Name))
        lazy = next((a for a in self.ancestors(literal) if isinstance(a, ast.Lambda)), None)
        called = not lazy or any(map(self.evaluations, self.every(ast.expr, lazy.body)))
        return called and self.runs(self.statement_of(literal)) > 0

    def is_compiled(self, node: ast.AST) -> bool:
        inside = self._seen.compiled
        itself = isinstance(node, ast.expr) and span_of(node) in inside
        return itself or span_of(self.statement_of(node)) in inside

    @cached_property
    def compiled_code(self) -> list[ast.AST]:
        """Returns the nodes that ran inside a compiled call, less any branch not taken."""

        def ran(node: ast.AST) -> bool:
            if isinstance(node, ast.stmt):
                return span_of(node) in self._seen.compiled
            if isinstance(node, SURVEYED) and isinstance(getattr(node, "ctx", _READ), ast.Load):
                return span_of(node) in self._seen.compiled
            return node in self._parents and ran(self.parent(node))

        return [n for n in self._nodes if isinstance(n, ast.expr | ast.stmt) and ran(n)]

    @cached_property
    def sites(self) -> list[Site]:
        """Returns a site for each event of the eager run, in order."""
        nodes = {span_of(n): n for n in self._nodes if isinstance(n, ast.Call | ast.stmt)}
        sites = []
        for event in self._seen.events:
            begun = [n for span in event.stack if isinstance(n := nodes[span], ast.Call)]
            # A call whose arguments were still being worked out had not been made yet.
            waiting = {above for call in begun for above in self.ancestors(call)}
            stack = tuple(call for call in begun if call not in waiting)
            root = self.function_of(nodes[event.first]) if event.first else None
            if stack:
                root = root if isinstance(root, ast.FunctionDef) else None
                sites.append(
                    Site(event.label, event.is_backward, stack, root, event.arguments, event.modes)
                )
        return sites

    def site_index(self, failure: Failure | None) -> int | None:
        """Returns the index of the site that the failure names, if it names one."""
        labels = [site.label for site in self.sites]
        return labels.index(failure.call) if failure and failure.call in labels else None

    @cached_property
    def site_calls(self) -> set[ast.Call]:
        return {call for site in self.sites for call in site.stack}

    def holds_site(self, node: ast.AST) -> bool:
        return not self.site_calls.isdisjoint(ast.walk(node))

    @cached_property
    def _functions(self) -> dict[int | None, ast.FunctionDef]:
        return {syntax.first_line(function): function for function in self.every(ast.FunctionDef)}

    def callee(self, call: ast.Call) -> ast.FunctionDef | None:
        return self._functions.get(self.value(call.func).callee)

    def calls_to(self, function: ast.FunctionDef) -> list[ast.Call]:
        """Returns a function's direct calls, and those of its compiled or decorated form."""
        calls = self.every(ast.Call)
        wrapped = {site.call for site in self.sites if site.root is function}
        if function.decorator_list:
            wrapped |= {call for call in calls if getattr(call.func, "id", "") == function.name}
        return [call for call in calls if call in wrapped or self.callee(call) is function]

    def has_effect(self, call: ast.Call) -> bool:
        """Guesses whether anything but the call's result would be missed."""
        acts = _ACTION.fullmatch(syntax.last_name(call.func))
        return bool(acts or call in self.site_calls or self.callee(call))

    # Candidates

    @cached_property
    def dead(self) -> deadcode.Dead:
        """Returns the code that is dead already.

        It may be there for an effect, so it goes only when asked.
        """
        return deadcode.unread(self.tree, self.has_effect)

    @cached_property
    def _unbound(self) -> set[str]:
        return syntax.unbound(self.tree)

    def edited(self, edits: Iterable[Edit], part: ast.Module | None = None) -> ast.Module:
        """Returns an edited copy of the program, or of a `part` made from its nodes."""
        return _Rebuilder(edits).module(part or self.tree)

    def candidate(self, edits: Iterable[Edit]) -> str | None:
        """Returns the edited source less the code left dead, or None if it cannot run."""
        rebuilder = _Rebuilder(edits)
        tree = rebuilder.module(self.tree)
        origins = rebuilder.origins

        def has_effect(call: ast.Call) -> bool:
            origin = origins[call]
            if isinstance(origin, ast.Call) and origin in self._parents:
                return self.has_effect(origin)
            acts = _ACTION.fullmatch(syntax.last_name(call.func))
            is_torchs = syntax.is_reference(call.func) and syntax.root_name(call) == "torch"
            return bool(acts) or not is_torchs

        spared = {copy for copy, origin in origins.items() if origin in self.dead}
        deadcode.clear_away(tree, has_effect, spared)
        return None if syntax.unbound(tree) - self._unbound else source_of(tree)


def source_of(tree: ast.Module) -> str | None:
    """Returns a tree's text, or None if Python would refuse it, as it does a stray `break`."""
    source = ast.unparse(ast.fix_missing_locations(tree)) + "\n"
    try:
        with warnings.catch_warnings(record=True):
            compile(source, "<candidate>", "exec", dont_inherit=True)
    except SyntaxError:
        return None
    return source


class _Rebuilder:
    """Copies a tree, edits included. Of two edits to one node, the first counts."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self.origins: dict[ast.AST, ast.AST] = {}
        self._swaps: dict[ast.AST, ast.AST | Sequence[ast.AST]] = {}
        self._before: dict[ast.AST, list[ast.stmt]] = {}
        self._open: set[ast.AST] = set()  # a replacement may hold the node that it replaces
        for edit in edits:
            if self._swaps.keys().isdisjoint(edit.swaps):
                self._swaps.update(edit.swaps)
                for anchor, inserted in edit.before.items():
                    self._before.setdefault(anchor, []).extend(inserted)

    def module(self, tree: ast.Module) -> ast.Module:
        return ast.Module(self._each(tree.body), [])  # type: ignore[arg-type]

    def _each(self, nodes: Iterable[ast.AST]) -> list[ast.AST]:
        return [copy for node in nodes for copy in self._expand(node)]

    def _expand(self, node: ast.AST) -> list[ast.AST]:
        if not isinstance(node, ast.AST):  # a name, a number or None
            return [node]
        if node in self._open or not (node in self._swaps or node in self._before):
            return [self._copy(node)]
        new = self._swaps.get(node, node)
        inserted = self._before.get(node, []) if new else []
        self._open.add(node)
        copies = self._each([*inserted, *([new] if isinstance(new, ast.AST) else new)])
        self._open.remove(node)
        return copies

    def _only(self, node: ast.AST) -> ast.AST:
        """Rebuilds a node that Python requires.

        If one edit deletes what another put here, it stays.
        """
        copies = self._expand(node)
        return copies[0] if copies else self._copy(node)

    def _copy(self, node: ast.AST) -> ast.AST:
        fields = {
            name: self._each(value) if isinstance(value, list) else self._only(value)
            for name, value in ast.iter_fields(node)
        }
        if fields.get("body") == []:
            fields["body"] = [ast.Pass()]
        copy = type(node)(**fields)
        self.origins[copy] = node
        return copy


Pass = Callable[[Candidate], Iterable[Edit]]
