"""A hook that a checkpointed function puts on its input crashes Dynamo, or never fires.

https://github.com/pytorch/pytorch/pull/181763

The pull request rewrote hooks on tensors that are used both inside a checkpoint and outside it.
This program crashed before that change, and silently loses its hook after it.
"""

import torch
from torch.utils.checkpoint import checkpoint


def run(compile, device="cpu", *, checkpointed=True):
    def block(y):
        y.register_hook(lambda grad: grad * 3)
        return y.sin()

    def loss(x):
        y = x * 2
        return y + (checkpoint(block, y, use_reentrant=False) if checkpointed else block(y))

    x = torch.ones((), device=device, requires_grad=True)
    return torch.autograd.grad(compile(loss, backend="aot_eager")(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
