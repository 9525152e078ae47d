"""Autotuning fails on an addmm whose bias is the transpose of a computed tensor.

https://github.com/pytorch/pytorch/pull/183973

The lowering asks for the strides of a view that has no storage yet.
"""

import torch


def run(compile, device="cpu", *, transposed=True):
    def affine(bias, x):
        return torch.addmm((bias * 2).t() if transposed else bias * 2, x, x)

    x = torch.arange(16.0, device=device).view(4, 4)
    return compile(affine, options={"max_autotune": True})(x + 1, x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
