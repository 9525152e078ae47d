"""This module finds the first operator of a graph that goes wrong.

The graph is compiled once more, so that it gives up each operator's result, and the gradient that
each operator hands to each of its inputs. Eager then runs with the compiled value put in place of
its own at every such point. What differs there is the doing of that one operator.
"""

import operator
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import torch
from torch.fx import GraphModule, Node

from relapse.model.failure import Frame, Operator
from relapse.observe import own_code
from relapse.observe.lockstep import subclasses
from relapse.observe.lockstep.accuracy import Fault
from relapse.observe.lockstep.replay import Key, Values
from relapse.observe.lockstep.sample import Sample
from relapse.source import operators

Edge = tuple[Node, Node]  # from an input to the operator that takes it
_FRAME = re.compile(r'File "(.*)", line (\d+), in (\S+)')


class Blamed(NamedTuple):
    node: Node
    backward: bool = False
    isolated: bool = True  # it is wrong on its own


def locate(graph: GraphModule, sample: Sample, compile: Callable[..., Any]) -> Blamed | None:
    """Returns the first operator that is wrong on its own.

    There is none where the fault lies in how two are fused.
    """
    seen = _EagerInterpreter(graph)
    sample.eager(seen.run)
    nodes, edges = seen.computed, seen.unwritten_edges() if sample.plan.backward else {}
    inputs = [*sample.inputs, *(torch.empty_like(x).requires_grad_() for x in edges.values())]
    del seen

    exposed = _opened(graph, nodes, list(edges), _keep, _tap)
    compiled = sample.compiled(compile(exposed, inputs), None, inputs)
    forced = _forced(graph, nodes, list(edges), compiled, len(sample.inputs))
    faults = sample.faults(forced, sample.eager(forced, inputs), compiled, inputs)
    proven = {fault.key for fault in faults if fault.proven}

    forward = (node for at, node in enumerate(nodes) if Key("output", at) in proven)
    numbered = reversed(list(enumerate(edges, len(sample.inputs))))
    backward = (user for at, (_, user) in numbered if Key("gradient", at) in proven)
    if node := next(forward, None):
        return Blamed(node)
    return next((Blamed(node, backward=True) for node in backward), None)


def nearest(graph: GraphModule, fault: Fault) -> Blamed | None:
    """Returns the operator that gives the wrong value, for want of the one that spoiled it."""
    node = node_of(graph, fault.key)
    return giver_of(node, fault.key.role, set(graph.graph.nodes)) if node else None


def node_of(graph: GraphModule, key: Key) -> Node | None:
    """Returns the input or the output that a replay's value belongs to."""
    if key.role != "output":
        return graph.graph.find_nodes(op="placeholder")[key.index]
    node = torch.utils._pytree.tree_leaves(graph.graph.find_nodes(op="output")[0].args)[key.index]
    return node if isinstance(node, Node) else None


def giver_of(node: Node, role: str, among: Collection[Node]) -> Blamed | None:
    """Returns the operator that gives an output, or that changes or differentiates an input."""
    if role == "output":
        return Blamed(node, isolated=False)
    users = [user for user in node.users if user in among]
    writers = [user for user in users if operators.writes(_name(user))]
    return next((Blamed(user, role == "gradient", False) for user in writers + users), None)


def described(blamed: Blamed) -> Operator:
    node, backward, isolated = blamed
    frames = [Frame(f, int(line), name) for f, line, name in _FRAME.findall(node.stack_trace or "")]
    modules = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
    # Dynamo spells a path as `L['self']._modules['layers']._modules['0']`, or with `getattr`.
    steps = re.findall(
        r"\w+", re.sub(r"\b([LG]|_modules|getattr|_orig_mod)\b", "", "".join(modules[-1:]))
    )
    # The compiled module itself is a variable: `self`, or what a wrapper calls it.
    root = 2 if steps[:1] == ["args"] else int(steps[:1] in (["self"], ["fn"]))
    near = {node, *node.all_input_nodes, *node.users}
    near |= {
        other
        for one in near
        for other in (*one.all_input_nodes, *one.users)
        if one.op != "placeholder"
    }
    return Operator(
        name=_name(node),
        backward=backward,
        frame=next((f for f in reversed(frames) if not own_code.is_machinery(f.file)), None),
        module=".".join(steps[root:]),
        nearby=tuple(sorted({_name(one) for one in near if one.op.startswith("call")})),
        isolated=isolated,
    )


def _name(node: Node) -> str:
    if node.target is operator.getitem and isinstance(
        node.args[0].meta.get("example_value"), (tuple, list)
    ):
        return _name(node.args[0])  # one of several results
    return operators.spelled_name(node.target)


class _EagerInterpreter(torch.fx.Interpreter):  # type: ignore[misc]
    """Notes which nodes give tensors, and which inputs stay unwritten after they are read."""

    def __init__(self, graph: GraphModule) -> None:
        super().__init__(graph)
        self.computed: list[Node] = []
        self._read: dict[Edge, tuple[torch.Tensor, int]] = {}

    def run_node(self, node: Node) -> Any:
        for source in node.all_input_nodes if node.op.startswith("call") else ():
            value = self.env[source]
            if _is_plain(value) and value.requires_grad and torch.is_grad_enabled():
                self._read[source, node] = value, value._version
        result = super().run_node(node)
        if node.op.startswith("call") and _is_plain(result):
            self.computed.append(node)
        return result

    def unwritten_edges(self) -> dict[Edge, torch.Tensor]:
        return {
            edge: x.detach() for edge, (x, version) in self._read.items() if x._version == version
        }


def _is_plain(value: Any) -> bool:
    """Says whether it is an ordinary tensor, or a subclass that holds just one."""
    value, *others = subclasses.parts_of(value) or [None]
    if others:
        return False
    if type(value) not in (torch.Tensor, torch.nn.Parameter) or value.layout != torch.strided:
        return False
    return not torch._C._functorch.is_functorch_wrapped_tensor(value)


def _opened(
    graph: GraphModule, nodes: Sequence[Node], edges: Sequence[Edge], keep: Any, tap: Any
) -> GraphModule:
    """Returns a copy of the graph that shows what passes through it.

    It takes one more input for each edge, and returns the nodes' values before its own.
    """
    opened, copy = torch.fx.Graph(), {}
    for node in graph.graph.find_nodes(op="placeholder"):
        copy[node] = opened.node_copy(node)
    probes = {edge: (at, opened.placeholder(f"probe_{at}")) for at, edge in enumerate(edges)}
    numbers, kept = {node: at for at, node in enumerate(nodes)}, list[Node]()
    for node in graph.graph.nodes:
        given = {source: copy[source] for source in node.all_input_nodes}
        for source in given:
            if (source, node) in probes:
                given[source] = opened.call_function(tap, (copy[source], *probes[source, node]))
        if node.op == "output":
            opened.output((*kept, *torch.fx.map_arg(node.args[0], given.__getitem__)))
        elif node.op != "placeholder":
            copy[node] = opened.node_copy(node, given.__getitem__)
        if node in numbers:
            kept.append(opened.call_function(keep, (copy[node], numbers[node])))
    return GraphModule(graph, opened)


class _Tap(torch.autograd.Function):  # type: ignore[misc]
    """Gives the probe the gradient that passes through. In its place, `replacement` may pass on."""

    @staticmethod
    def forward(ctx: Any, value: Any, probe: Any, replacement: Any) -> Any:
        ctx.replacement = replacement
        return value.view_as(value)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        if ctx.replacement is None or len(subclasses.parts_of(gradient)) > 1:
            return gradient, gradient, None
        passed = _rounded_again(ctx.replacement).to(gradient.dtype)
        return subclasses.rebuilt(gradient, lambda _: passed), gradient, None


def _keep(value: torch.Tensor, at: int) -> torch.Tensor:
    # A DTensor's own `clone` may add the ranks' parts up.
    return getattr(value.detach(), "to_local", value.detach)().clone()


def _tap(value: torch.Tensor, at: int, probe: torch.Tensor) -> Any:
    return _Tap.apply(value, probe, None)


def _rounded_again(value: torch.Tensor) -> torch.Tensor:
    """Returns the value as a fresh result, which Jitter will move.

    Fused code works with more bits than it gave up.
    """
    return value.detach() * 1 if value.is_floating_point() else value


def _forced(
    graph: GraphModule, nodes: Sequence[Node], edges: Sequence[Edge], compiled: Values, first: int
) -> GraphModule:
    """Returns a copy of the graph in which each operator is handed the compiled values."""

    def keep_and_replace(value: torch.Tensor, at: int) -> torch.Tensor:
        own, theirs = _keep(value, at), compiled[Key("output", at)]
        (held,) = subclasses.parts_of(value)
        if 0 not in held.stride() and theirs.shape == held.shape:
            held.data.copy_(_rounded_again(theirs))
        return own

    def tap_and_replace(value: torch.Tensor, at: int, probe: torch.Tensor) -> Any:
        return _Tap.apply(value, probe, compiled.get(Key("gradient", first + at)))

    return _opened(graph, nodes, edges, keep_and_replace, tap_and_replace)
