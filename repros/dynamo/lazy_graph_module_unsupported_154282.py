"""Calling a lazily compiled GraphModule breaks the graph.

https://github.com/pytorch/pytorch/issues/154282
"""

import torch
from torch.fx._lazy_graph_module import _LazyGraphModule


def run(compile, device="cpu", *, lazy=True):
    module = torch.fx.symbolic_trace(lambda x: x + 1)
    if lazy:
        module = _LazyGraphModule.from_graphmodule(module)
    call = compile(lambda x: module(x), backend="eager", fullgraph=True)
    return call(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
