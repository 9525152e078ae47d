"""A pass inside Inductor that spoils one operator of the forward, backward or optimizer graph."""

import operator
import re
from pathlib import Path

import torch

TORCH = str(Path(torch.__file__).parent) + "/"
aten = torch.ops.aten
PRODUCTS = (aten.mm.default, aten.addmm.default, aten.convolution.default, aten._scaled_mm.default)


def is_product(node):
    if node.target is operator.getitem:
        return node.args[0].target is aten.convolution_backward.default and node.args[1] < 2
    return node.target in PRODUCTS


def is_root(node):
    """Of those by which Adam divides."""
    if node.target is operator.getitem:
        return node.args[0].target is aten._foreach_sqrt.default
    return node.target is aten.sqrt.default and node.meta["val"].dim() > 0


def applies_a_mask(node):
    """To choose between two tensors, or as a factor."""
    applies = node.target in (aten.where.self, torch.ops.prims.convert_element_type.default)
    mask = node.args[0] if applies else None
    is_mask = isinstance(mask, torch.fx.Node) and mask.meta["val"].dtype == torch.bool
    return is_mask and node.meta["val"].is_floating_point()


def plant(kind, side, position, log):
    """`kind` is "mask", "shift" or a factor. `position`, from 0 to 1, chooses among operators."""

    def spoil(graph):
        inputs = graph.find_nodes(op="placeholder")
        if any(node.name.startswith("tangents") for node in inputs) != (side == "backward"):
            return
        nodes = [node for node in graph.nodes if node.op == "call_function" and node.users]
        fits = applies_a_mask if kind == "mask" else is_root if side == "optimizer" else is_product
        if not (nodes := list(filter(fits, nodes))):
            return
        node = nodes[int(position * len(nodes))]
        if log:  # a model with graph breaks gets a fault in each graph
            source = node.args[0] if node.target is operator.getitem else node
            frames = re.findall(r'File "(.*)", line (\d+)', source.stack_trace or "")
            own = [f"{file}:{line}" for file, line in frames if not file.startswith(TORCH)]
            with Path(log).open("a") as lines:
                print(*own[-1:], file=lines)

        def then(target, *args):
            with graph.inserting_before(following):
                new = graph.call_function(target, args)
            values = torch.fx.map_arg(args, lambda argument: argument.meta["val"])
            with torch._guards.detect_fake_mode([node.meta["val"]]):
                new.meta["val"] = target(*values)
            return new

        following, users = node if kind == "mask" else node.next, list(node.users)
        if kind == "mask":
            mask = node.args[0]
            constant_first = node.target is aten.where.self and not node.args[1].meta["val"].dim()
            either = aten.logical_and.default if constant_first else aten.logical_or.default
            node.replace_input_with(mask, then(either, mask, then(aten.logical_not.default, mask)))
            return
        if kind == "shift":  # each row takes the place of the one before it
            parts = [then(aten.slice.Tensor, node, 0, *span) for span in ((1, None), (0, 1))]
            spoiled = then(aten.cat.default, parts)
        else:
            spoiled = then(aten.mul.Tensor, node, float(kind))
        for user in users:
            user.replace_input_with(node, spoiled)

    torch._inductor.config.post_grad_custom_post_pass = spoil
