"""A checkpoint around a compiled function recomputes it with another graph than its forward ran.

https://github.com/pytorch/pytorch/issues/166926

A second size makes a dynamic graph, which then takes the first size too, and saves other tensors.
"""

import torch
from torch.utils.checkpoint import checkpoint


def run(compile, device="cpu"):
    block = compile(lambda x: x.sum(0).sin() * x, backend="aot_eager")
    inputs = [torch.ones(rows, 4, device=device, requires_grad=True) for rows in (64, 2)]
    sum(checkpoint(block, x, use_reentrant=False).sum() for x in inputs).backward()
    return [x.grad for x in inputs]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
