"""`special.i0` of infinity is infinite, where eager gives NaN.

https://github.com/pytorch/pytorch/pull/187354

Inductor calls libdevice, whose limits differ from those of eager's own series.
"""

import math

import torch


def run(compile, device="cuda", *, value=math.inf):
    x = torch.tensor([value], device=device)
    return compile(lambda x: torch.special.i0(x))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), equal_nan=True)
