"""A gradient that is a ZeroTensor crashes the compiled function that reads it.

https://github.com/pytorch/pytorch/issues/197067

The gradient of sgn has a shape but no storage, and the kernel reads through its null pointer.
"""

import torch


def run(compile, device="cpu", *, clone=False):
    x = torch.ones(5, device=device, requires_grad=True)
    (grad,) = torch.autograd.grad(x.sgn().sum(), x)
    return compile(lambda grad: grad[-1] + 2)(grad.clone() if clone else grad)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
