"""An autograd.Function that is given one tensor twice keeps only one of its two gradients.

https://github.com/pytorch/pytorch/issues/181146

Dynamo merges the two arguments into one, and does not add up what backward returns for them.
"""

import torch


class Add(torch.autograd.Function):
    @staticmethod
    def forward(ctx, a, b):
        return a + 2 * b

    @staticmethod
    def backward(ctx, grad):
        return grad.clone(), 2 * grad


def run(compile, device="cpu", *, clone=False):
    x = torch.ones(2, device=device, requires_grad=True)
    output = compile(lambda x: Add.apply(x, x.clone() if clone else x), backend="eager")(x)
    return torch.autograd.grad(output.sum(), x)[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
