"""`math.trunc` of a large float computed from a dynamic size is clamped to 32 bits.

https://github.com/pytorch/pytorch/issues/126537

The Triton kernel casts the result to its index type.
"""

import math

import torch


def run(compile, device="cuda", *, large=True):
    def scale(x):
        factor = math.trunc(math.sqrt(len(x)) ** (40 if large else 20))
        return torch.tensor(factor, device=device, dtype=torch.float64)

    return compile(scale, dynamic=True)(torch.ones(4, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
