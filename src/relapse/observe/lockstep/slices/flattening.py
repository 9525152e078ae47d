"""This module opens up the checkpointed parts of a graph, each of which may be a whole layer."""

import operator
from typing import Any

import torch
from torch.fx import GraphModule, Node

from relapse.source import operators

# These call a subgraph on their other arguments, and change only what is kept for the backward.
_WRAPPERS = ("tag_activation_checkpoint", "wrap")
_ORIGIN = "relapse_origin"


def flattened(module: GraphModule) -> GraphModule | None:
    """Returns a graph with the operators of those parts in their place, if there are any."""
    if not any(map(_is_wrapper, module.graph.nodes)):
        return None
    graph, held = torch.fx.Graph(), dict[str, Any]()

    def copy(source: GraphModule, given: list[Any] | None, origin: Node | None) -> Any:
        made: dict[Node, Any] = {}
        *nodes, output = source.graph.nodes
        for node in nodes:
            if node.op == "placeholder" and given is not None:
                made[node] = given.pop(0)
            elif _is_wrapper(node):
                part = operator.attrgetter(node.args[0].target)(source)
                inputs = list(torch.fx.map_arg(node.args[1:], made.__getitem__))
                made[node] = copy(part, inputs, origin or node)
            elif node.target is operator.getitem and _is_wrapper(node.args[0]):
                made[node] = made[node.args[0]][node.args[1]]
            else:
                made[node] = graph.node_copy(node, made.__getitem__)
                made[node].meta[_ORIGIN] = origin or node
                if node.op == "get_attr":
                    made[node].target = f"held_{len(held)}"
                    held[made[node].target] = operator.attrgetter(node.target)(source)
        return torch.fx.map_arg(output.args[0], made.__getitem__)

    graph.output(copy(module, None, None))
    return GraphModule(held, graph)


def stand_ins(graph: GraphModule, node: Node) -> list[Node]:
    """Returns the nodes of `graph` for one of the graph that it was made from, or of itself."""
    origin = node.args[0] if node.target is operator.getitem and _is_wrapper(node.args[0]) else node
    return [one for one in graph.graph.nodes if one is node or one.meta.get(_ORIGIN) is origin]


def _is_wrapper(node: Any) -> bool:
    target = getattr(node, "target", None)
    is_higher_order = isinstance(target, torch._ops.HigherOrderOperator)
    return is_higher_order and operators.spelled_name(target) in _WRAPPERS
