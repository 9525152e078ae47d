"""This module makes inputs of the tensors that a graph holds, as an optimizer's step does.

A replay works on copies of the inputs, so only then can it leave those tensors alone.
"""

import copy
import operator

import torch
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_leaves


def lifted(module: GraphModule) -> tuple[GraphModule, list[torch.Tensor]]:
    """Returns a graph that takes the held tensors after its own inputs, and those tensors.

    A graph that holds only constants is returned as it is, since folding them is part of its work.
    """
    graph = copy.deepcopy(module.graph)
    read = {
        node: operator.attrgetter(node.target)(module) for node in graph.find_nodes(op="get_attr")
    }
    held = {node: value for node, value in read.items() if isinstance(value, torch.Tensor)}
    if not any(
        isinstance(value, torch.nn.Parameter) or _is_written(n) for n, value in held.items()
    ):
        return module, []
    first_step = next(node for node in graph.nodes if node.op != "placeholder")
    for node in held:
        with graph.inserting_before(first_step):
            given = graph.placeholder(f"held_{node.name}")
        given.meta = dict(node.meta)
        node.replace_all_uses_with(given)
    for node in held:
        graph.erase_node(node)
    return GraphModule(module, graph), list(held.values())


def _is_written(node: Node) -> bool:
    def is_in_place(user: Node) -> bool:
        name = str(getattr(user.target, "__name__", user.target))
        in_place = ("iadd", "isub", "imul", "itruediv", "setitem")
        return (name.endswith("_") and not name.endswith("__")) or name in in_place

    return any(is_in_place(user) and node in tree_leaves(user.args[:1]) for user in node.users)
