"""This module lays a slice of a graph out as a script, with the inputs that the slice had."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import GraphModule, Node

from relapse.observe.lockstep import saving
from relapse.observe.lockstep.saving import ScriptParts
from relapse.observe.lockstep.slices.anatomy import Anatomy, Steps
from relapse.observe.lockstep.slices.spelling import FunctionSpelling, short_name
from relapse.source import syntax, tensors, writer


@dataclass(frozen=True)
class Slice:
    """This holds some steps of a graph, and the ways in which their script is made simpler."""

    steps: Steps
    returned: frozenset[Node] | None = None  # besides what no step reads; None: all that leaves it
    learned: frozenset[Node] | None = None  # the inputs that get a gradient; None: as they did
    dense: bool = False  # each input has memory of its own, without gaps
    drawn: frozenset[Node] = frozenset()  # the inputs that get random values
    static: bool = False  # even if the graph was compiled for any size
    sizes: Mapping[int, int] = field(default_factory=dict)  # the smaller size for each of these


@dataclass(frozen=True)
class DraftedSlice:
    draft: ScriptParts
    inputs: list[Node]  # by the number that lockstep gives each
    outputs: list[Node]


def drafted(anatomy: Anatomy, cut: Slice, given: Mapping[Node, Any], dynamic: bool) -> DraftedSlice:
    """Writes a slice whose tensors from elsewhere are `given`.

    `dynamic` says that the graph was compiled for any size, so that it takes sizes too.
    """
    steps, inside = cut.steps, set(cut.steps)
    dynamic = dynamic and not cut.static
    sources = dict.fromkeys(n for step in steps for n in step.all_input_nodes if n not in inside)
    inputs = [n for n in sources if n in given or (dynamic and type(anatomy.constants[n]) is int)]
    outputs = [step for step in steps if step in anatomy.tensors and _leaves(anatomy, cut, step)]
    taken = syntax.Names(saving.RESERVED)
    names = {node: taken.like(short_name(node)) for node in (*inputs, *steps)}

    saved: dict[str, torch.Tensor] = {}
    spelling, definitions = FunctionSpelling(anatomy, names, cut.sizes), list[str]()
    for node in sources:
        if isinstance(part := anatomy.constants.get(node), GraphModule):
            names[node] = taken.like(f"graph_{node.name}")
            definitions += saving.functions(part, names[node], spelling.imports, saved)
    parameters = [names[node] for node in inputs]
    definitions.append(writer.function("graph", parameters, spelling.body(steps, outputs)))
    holds_tensors = bool(saved)

    values = [_input(cut, node, given.get(node, anatomy.constants.get(node))) for node in inputs]
    drawn = {names[node] for node in cut.drawn if node in names}

    def spelled(name: str, value: torch.Tensor, requires_grad: bool, of: str) -> str:
        if of not in drawn:
            return saving.exactly(name, value, requires_grad, saved)
        if value.is_contiguous():
            return tensors.like(value, requires_grad)
        return tensors.like(value, False) + (".requires_grad_()" if requires_grad else "")

    written = set[Node]().union(*(anatomy.writes[step] for step in steps))
    arguments = [
        f"{names[node]}.clone()"
        if _must_be_computed(anatomy, node, value, written)
        else names[node]
        for node, value in zip(inputs, values, strict=True)
    ]
    draft = ScriptParts(
        imports=spelling.imports,
        definitions=definitions,
        inputs=list(saving.made_inputs(parameters, values, spelled)),
        names=parameters,
        arguments=arguments,
        saved=saved,
        holds_tensors=holds_tensors,
        outputs=len(outputs),
        dynamic=dynamic,
    )
    return DraftedSlice(draft, inputs, outputs)


def _leaves(anatomy: Anatomy, cut: Slice, step: Node) -> bool:
    """Says whether the slice returns what this step gives."""
    inside = [user for user in step.users if user in cut.steps]
    if cut.returned is not None and (inside or anatomy.writes[step]):
        return step in cut.returned
    is_unread_part = step.target is operator.getitem and not step.users
    return len(inside) < len(step.users) or not (inside or anatomy.writes[step] or is_unread_part)


def _input(cut: Slice, node: Node, value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return cut.sizes.get(value, value)
    made = value.detach()
    for dim, size in enumerate(value.shape):
        made = made.narrow(dim, 0, cut.sizes[size]) if size in cut.sizes else made
    if cut.dense or made.shape != value.shape:
        made = made.clone()
    return made.requires_grad_(value.requires_grad and (cut.learned is None or node in cut.learned))


def _must_be_computed(anatomy: Anatomy, node: Node, value: Any, written: set[Node]) -> bool:
    """Says whether an input must not be a leaf, since it is written to and has a gradient."""
    if not (getattr(value, "requires_grad", False) and anatomy.memory[node] & written):
        return False
    writers = (step for step in anatomy.steps if anatomy.writes[step] & anatomy.memory[node])
    return any(anatomy.modes[step].gradients for step in writers)
