"""An autograd.Function that is given one tensor twice passes on only one of its two gradients.

https://github.com/pytorch/pytorch/issues/183604
"""

import torch


class Add(torch.autograd.Function):
    forward = staticmethod(lambda ctx, a, b: a + b)
    backward = staticmethod(lambda ctx, grad: (grad.clone(), grad.clone()))


def run(compile, device="cpu", *, clone=False):
    x = torch.ones(1, device=device, requires_grad=True)
    double = compile(lambda x: Add.apply(x, x.clone() if clone else x), backend="eager")
    return torch.autograd.grad(double(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
