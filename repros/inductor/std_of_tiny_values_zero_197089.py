"""std of very small float32 values is zero, and so is its gradient.

https://github.com/pytorch/pytorch/issues/197089

On the CPU eager accumulates the variance in float64, and Inductor in float32.
"""

import torch


def run(compile, *, dtype=torch.float32):
    x = torch.tensor([1e-30, 2e-30, 3e-30], dtype=dtype, requires_grad=True)
    spread = compile(lambda x: x.std())(x)
    return {"scaled std": spread * 1e30, "gradient": torch.autograd.grad(spread, x)[0]}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
