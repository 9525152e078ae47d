"""A scan whose carry comes out of tanh is refused as aliasing, once a gradient is needed.

https://github.com/pytorch/pytorch/issues/195977
"""

import torch
from torch._higher_order_ops.scan import scan


def run(compile, device="cpu", *, activation=torch.tanh):
    weight = torch.full((3,), 0.5, device=device, requires_grad=True)

    def cell(state, x):
        state = activation(state * weight + x)
        return state, state.clone()

    def loss(state, xs):
        return scan(cell, state, xs)[1].sum()

    inputs = torch.zeros(3, device=device), torch.ones(4, 3, device=device)
    with torch._dynamo.config.patch(capture_scalar_outputs=True):
        return torch.autograd.grad(compile(loss, fullgraph=True)(*inputs), weight)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
