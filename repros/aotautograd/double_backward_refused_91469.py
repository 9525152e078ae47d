"""A compiled function cannot be differentiated twice.

https://github.com/pytorch/pytorch/issues/91469

Gradient penalties need this, and so do models whose forces are the gradient of an energy.
"""

import torch


def run(compile, *, backend="aot_eager"):
    x = torch.ones(2, requires_grad=True)
    energy = compile(lambda x: (x**3).sum(), backend=backend)(x)
    (force,) = torch.autograd.grad(energy, x, create_graph=True)
    return torch.autograd.grad(force.sum(), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
