"""`special.bessel_y0` of infinity is 0, where eager gives NaN.

https://github.com/pytorch/pytorch/issues/188545
"""

import math

import torch


def run(compile, device="cuda", *, value=math.inf):
    x = torch.tensor([value], device=device)
    return compile(lambda x: torch.special.bessel_y0(x))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), equal_nan=True)
