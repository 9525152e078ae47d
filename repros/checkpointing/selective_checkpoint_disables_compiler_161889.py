"""A compiled function runs uncompiled inside a selective checkpoint.

https://github.com/pytorch/pytorch/issues/161889
"""

import functools

import torch
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

save_matmuls = functools.partial(create_selective_checkpoint_contexts, [torch.ops.aten.mm.default])


def run(compile, device="cpu", *, selective=True):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    block = compile(lambda x: x.sin() @ x, backend=backend)
    x = torch.ones(2, 2, device=device, requires_grad=True)
    options = {"context_fn": save_matmuls} if selective else {}
    return {"output": checkpoint(block, x, use_reentrant=False, **options), "graphs": len(graphs)}


if __name__ == "__main__":
    expected = run(torch.compile, selective=False)["graphs"]
    assert run(torch.compile)["graphs"] == expected
