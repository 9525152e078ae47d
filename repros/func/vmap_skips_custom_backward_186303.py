"""Under vmap, the backward of an autograd.Function is replaced by the derivative of its forward.

https://github.com/pytorch/pytorch/pull/186303

A batched tensor says that it needs no gradient, so Dynamo takes the call for inference.
"""

import torch


class StraightThrough(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        return x.round()

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def backward(ctx, gradient):
        return gradient


def run(compile, device="cpu", *, batched=True):
    def quantize(x):
        return StraightThrough.apply(x)

    model = torch.vmap(quantize) if batched else quantize
    x = torch.ones(3, device=device, requires_grad=True)
    return torch.autograd.grad(compile(lambda x: model(x), backend="aot_eager")(x).sum(), x)[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
