"""`remainder` of floats is far larger than the divisor where the quotient is large.

https://github.com/pytorch/pytorch/issues/194345
"""

import torch


def run(compile, device="cuda", *, divisor=1e-20):
    a, b = (torch.tensor([value], device=device) for value in (1e10, divisor))
    return compile(lambda a, b: a % b)(a, b)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
