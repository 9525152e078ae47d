"""A scan whose carry comes out of tanh is refused as aliasing, once a gradient is needed.

https://github.com/pytorch/pytorch/issues/195977
"""

import torch
from torch._higher_order_ops.scan import scan


def run(compile, device="cpu", *, activation=torch.tanh):
    def cell(state, x):
        state = activation(state + x)
        return state, state.clone()

    unroll = compile(lambda state, xs: scan(cell, state, xs)[1], fullgraph=True)
    xs = torch.ones(4, 3, device=device, requires_grad=True)
    with torch._dynamo.config.patch(capture_scalar_outputs=True):
        return torch.autograd.grad(unroll(torch.zeros(3, device=device), xs).sum(), xs)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
