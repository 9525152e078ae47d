"""This module makes a script hand back the value in which it differed from eager.

A failure names that value from the call's point of view, as in `args[1]['cache']` or
`self.head.weight.grad`. Here it gets a name that the script itself can use.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from relapse.model.failure import Failure, Item
from relapse.source import syntax
from relapse.source.candidate import Candidate, Edit, Site


@dataclass(frozen=True)
class ValueProbe:
    edits: list[Edit]
    opening: list[ast.stmt]  # goes before the script
    returned: ast.expr


@dataclass(frozen=True)
class _Named:
    """Holds an expression, and the edits that give a name to what it mentions."""

    text: str
    edits: tuple[Edit, ...] = ()


def probes(program: Candidate, failure: Failure) -> Iterator[ValueProbe]:
    """Yields ways to hand back the value that differed, the likeliest first."""
    if not program.sites:
        return
    index = program.site_index(failure)
    if index is not None and failure.graph and failure.where == "gradient":
        # Lockstep finds a wrong gradient in the forward call, before the script has one.
        later = (at for at, site in enumerate(program.sites) if at > index and site.is_backward)
        index = next(later, index)
    sites = program.sites[: None if index is None else index + 1]
    site, names = sites[-1], program.new_names()
    statement = program.statement_of(site.call)
    result = syntax.assigned_name(program.parent(site.call)) or names.like("result")
    store = names.like("seen")
    # After an exception in eager, the script goes on without having reached the probe.
    reached = failure.name != "raises"
    last_turn = program.runs(statement) == 1 or len(sites) == len(program.sites)
    for value in _values(program, failure, sites, result, names):
        if reached and last_turn and not program.function_of(statement):
            probe = _after(program, site, result, f"{store} = {value.text}")
            yield ValueProbe([*value.edits, probe], [], syntax.load(store))
        clones = [] if value.text == "True" else [f"({value.text}).clone()"]
        for text in (*clones, value.text):
            probe = _after(program, site, result, f"{store}.append({text})")
            opening = syntax.statements(f"{store} = []")
            yield ValueProbe([*value.edits, probe], opening, syntax.load(store))


def _after(program: Candidate, site: Site, result: str, line: str) -> Edit:
    """Returns the edit that runs `line` as soon as the site's call has returned.

    `result` is the variable that holds what it returned.
    """
    statement, probe = program.statement_of(site.call), syntax.statements(line)
    named = syntax.assigned_name(program.parent(site.call))
    if named or (isinstance(statement, ast.Expr) and result not in syntax.reads(*probe)):
        return Edit({statement: [statement, *probe]})
    call = syntax.changed(site.call)
    if isinstance(statement, ast.Expr) and statement.value is site.call:
        return Edit({statement: [syntax.assign(result, call), *probe]})
    return Edit(
        {site.call: syntax.load(result)}, {statement: [syntax.assign(result, call), *probe]}
    )


def _values(
    program: Candidate, failure: Failure, sites: list[Site], result: str, names: syntax.Names
) -> Iterator[_Named]:
    def spelled(item: Item) -> Iterator[_Named]:
        first, *steps = item
        # A ModuleList's members are attributes with numbers for names.
        steps = [f"[{step[1:]}]" if step[1:].isdigit() else step for step in steps]
        rest = "".join(takewhile(lambda step: step != ".tangent" and "<" not in step, steps))
        for root in _roots(program, sites, first, result, names):
            text = f"({root.text}){rest}"
            if steps[-1:] == [".tangent"]:
                text = f"torch.autograd.forward_ad.unpack_dual({text}).tangent"
            yield _Named(text, root.edits)

    if failure.name == "raises":
        yield _Named("True")
    elif failure.name == "mode":
        yield _Named(f"str({failure.item[0]})")
    elif failure.kind != "mismatch" or failure.graph:  # anything that the call computes may do
        is_backward = sites[-1].is_backward or failure.where == "gradient"
        items: list[Item] = [("(a source)", ".grad")] if is_backward else []
        returned = program.value(sites[-1].call)
        if returned.kind in ("tensor", "tensors"):
            items.insert(0, ("output",))
        items = [*_inputs_named(failure, sites), *items, ("args[0]",)]
        if returned.recipe != "None":
            items.append(("output",))
        for item in items:
            yield from spelled(item)
        yield _Named("True")
    elif failure.name == "aliasing":
        for one in spelled(failure.item):
            for two in spelled(failure.shared_with):
                storages = (f"{named.text}.untyped_storage().data_ptr()" for named in (one, two))
                text = " == ".join(storages)
                if failure.both_share:
                    text = f"({text}, {one.text}.storage_offset())"  # it may lie in another part
                yield _Named(text, (*one.edits, *two.edits))
    else:
        for value in spelled(failure.item):
            template = "{}.signbit()" if failure.name == "signed_zero" else "{}"
            yield _Named(
                ("list({})" if failure.of_keys else template).format(value.text), value.edits
            )


def _inputs_named(failure: Failure, sites: list[Site]) -> Iterator[Item]:
    """Yields the script's ways to reach the input of a graph in which lockstep found a fault."""
    if not failure.graph or failure.where == "output":
        return
    name, *steps = failure.item[0].rpartition(" ")[2].split(".")
    path = tuple(f".{step}" for step in steps)
    root = next((site.root for site in reversed(sites) if not site.is_backward), None)
    parameters = [p.arg for p in root.args.args if p.arg != "self"] if root else []
    if name in parameters:
        yield f"args[{parameters.index(name)}]", *path
    elif name.isidentifier():
        yield name, *path


def _roots(
    program: Candidate, sites: list[Site], root: str, result: str, names: syntax.Names
) -> Iterator[_Named]:
    """Yields the script's expressions for the value that a failure's path starts from.

    A gradient's path starts from a compiled call before the backward pass.
    """

    def named(node: ast.expr, wish: str) -> _Named:
        if syntax.is_reference(node):
            return _Named(ast.unparse(node))
        name = names.like(wish)
        before = {program.statement_of(node): [syntax.assign(name, syntax.changed(node))]}
        return _Named(name, (Edit({node: syntax.load(name)}, before),))

    calls = list(dict.fromkeys(site.call for site in reversed(sites) if not site.is_backward))
    if root in ("output", "grads"):
        yield _Named(result)
    elif root.startswith(("args[", "kwargs[")):
        key = ast.literal_eval(syntax.expression(root.partition("args")[2]))[0]
        for call in calls:
            given = dict(enumerate(call.args)) | {k.arg: k.value for k in call.keywords}
            if any(isinstance(argument, ast.Starred) for argument in call.args):
                yield _Named(f"[{', '.join(map(ast.unparse, call.args))}][{key!r}]")
            elif key in given:
                yield named(given[key], "x")
    elif root == "self":
        yield from (named(call.func, "model") for call in calls)
    elif root.isidentifier():
        yield _Named(root)
    elif calls:
        tensors = [a for a in calls[0].args if program.value(a).kind == "tensor"]
        yield from (named(argument, "x") for argument in tensors)
    if root in ("self", "partial") or root.startswith("("):
        kinds = ("tensor",) if root.startswith("(") else ("module", "other")
        reads = [n for n in reversed(program.every(ast.Name)) if program.value(n).kind in kinds]
        variables = dict.fromkeys(node.id for node in reads if not program.dotted(node))
        yield from (_Named(name) for name in variables if name not in syntax.BUILTINS)
