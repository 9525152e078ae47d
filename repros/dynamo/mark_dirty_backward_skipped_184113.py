"""The backward of an in-place autograd.Function is skipped unless its result is used.

https://github.com/pytorch/pytorch/issues/184113
"""

import torch


class Triple(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.mark_dirty(x)
        return x.mul_(3)

    @staticmethod
    def backward(ctx, grad):
        return grad * 7  # not 3, to show which backward ran


def run(compile, device="cpu", *, use_result=False):
    def loss(x):
        hidden = x + 1
        result = Triple.apply(hidden)
        return (result if use_result else hidden).sum()

    x = torch.ones(1, device=device, requires_grad=True)
    return torch.autograd.grad(compile(loss, backend="eager")(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
