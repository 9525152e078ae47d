"""An autograd.Function whose forward returns the same tensor twice crashes Dynamo."""

import torch


def run(compile, device="cpu", *, same=True):
    class Fork(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            y = x * 2
            return y, y if same else y.clone()

        @staticmethod
        def backward(ctx, left, right):
            return (left + right) * 2

    x = torch.ones((), device=device, requires_grad=True)
    return torch.autograd.grad(compile(lambda x: sum(Fork.apply(x)), backend="eager")(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
