"""A store to `ctx.needs_input_grad` in an autograd.Function is silently dropped.

https://github.com/pytorch/pytorch/pull/191492
"""

import torch


def run(compile, device="cpu", *, store=True):
    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            if store:
                ctx.needs_input_grad = (False,)
            return x * (2 if ctx.needs_input_grad[0] else 3)

        @staticmethod
        def backward(ctx, grad):
            return grad

    x = torch.ones((), device=device, requires_grad=True)
    return compile(lambda x: Scale.apply(x), backend="eager")(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
