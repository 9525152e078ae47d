"""An autograd.Function whose forward ends with an in-place op gets a gradient of zero.

https://github.com/pytorch/pytorch/issues/180642
"""

import torch


def run(compile, device="cpu", *, inplace=True):
    class Affine(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            y = x * 3
            return y.add_(1) if inplace else y + 1

        @staticmethod
        def backward(ctx, grad):
            return grad * 3

    x = torch.ones((), device=device, requires_grad=True)
    output = compile(lambda x: Affine.apply(x), backend="eager")(x)
    output.backward()
    return {"output": output, "grad": x.grad}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
