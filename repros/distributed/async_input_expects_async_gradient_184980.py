"""Backward rejects a plain gradient for a view of a collective's pending result.

https://github.com/pytorch/pytorch/issues/184980

The view is an AsyncCollectiveTensor too, so AOTAutograd expects its gradient to be one, and cannot
convert a plain tensor.
"""

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as funcol

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, wait=False):
    x = torch.ones(4, device=device, requires_grad=True)
    gathered = funcol.all_gather_tensor_autograd(x, 0, dist.group.WORLD)
    split = compile(lambda x: (x * 2, x.view(2, 2)), backend="aot_eager")
    doubled, square = split(gathered + 0 if wait else gathered)
    (doubled.sum() + square.sum()).backward()
    return x.grad + 0


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
