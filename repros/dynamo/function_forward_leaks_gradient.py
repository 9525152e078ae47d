"""If no input of an autograd.Function needs a gradient, one flows through its forward to a weight.

Dynamo then inlines the forward, and leaves out the no_grad under which eager runs it.
"""

import torch


def run(compile, device="cpu", *, input_has_gradient=False):
    weight = torch.ones((), device=device, requires_grad=True)

    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * weight

        @staticmethod
        def backward(ctx, gradient):
            return gradient

    x = torch.full((), 5.0, device=device, requires_grad=input_has_gradient)
    loss = compile(lambda x: Scale.apply(x) + weight, backend="aot_eager")(x)
    return torch.autograd.grad(loss, weight)[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
