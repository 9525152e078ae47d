"""Floor division of -1 by infinity gives 0 where eager, like Python, gives -1.

https://github.com/pytorch/pytorch/issues/188048

It is lowered to the floor of the quotient, without eager's corrections for infinities.
"""

import math

import torch


def run(compile, device="cpu", *, large=math.inf):
    a = torch.tensor([-1.0], device=device)
    b = torch.tensor([large], device=device)
    return compile(lambda a, b: torch.div(a, b, rounding_mode="floor"))(a, b)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
