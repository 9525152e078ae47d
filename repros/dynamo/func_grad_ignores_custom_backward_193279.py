"""torch.func.grad differentiates an autograd.Function's forward, and ignores its backward.

https://github.com/pytorch/pytorch/issues/193279
"""

import torch


class ReverseGradient(torch.autograd.Function):
    forward = staticmethod(lambda x: x * 2)
    setup_context = staticmethod(lambda ctx, inputs, output: None)
    backward = staticmethod(lambda ctx, grad: -grad)


def run(compile, device="cpu", *, functional=True):
    def loss(x):
        return ReverseGradient.apply(x).sum()

    x = torch.ones(1, device=device)
    if functional:
        return compile(torch.func.grad(loss), backend="eager")(x)
    return torch.autograd.grad(compile(loss, backend="eager")(x.requires_grad_()), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
