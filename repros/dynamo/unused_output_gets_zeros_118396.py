"""set_materialize_grads(False) is ignored, so a backward that tests for None goes the wrong way.

https://github.com/pytorch/pytorch/issues/118396
"""

import torch


def run(compile, device="cpu", *, uses_both=False):
    class Pair(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.set_materialize_grads(False)
            return x * 2, x * 3

        @staticmethod
        def backward(ctx, first, second):
            return first * 2 if second is None else first * 2 + second * 3 + 1

    def loss(x):
        first, second = Pair.apply(x)
        return first + second if uses_both else first

    x = torch.ones((), device=device, requires_grad=True)
    return torch.autograd.grad(compile(loss, backend="aot_eager")(x), x)[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
