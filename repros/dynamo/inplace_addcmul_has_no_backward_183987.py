"""addcmul_ with a `value` cannot be differentiated.

https://github.com/pytorch/pytorch/issues/183987

Dynamo rewrites it to prims.fma, which has no autograd formula.
"""

import torch


def run(compile, device="cpu", *, inplace=True):
    def loss(x):
        y = x.clone()
        return (y.addcmul_(x, x, value=0.5) if inplace else y.addcmul(x, x, value=0.5)).sum()

    x = torch.ones(3, device=device, requires_grad=True)
    return torch.autograd.grad(compile(loss)(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
