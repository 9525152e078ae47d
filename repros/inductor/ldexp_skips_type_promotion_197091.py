"""ldexp of a float16 mantissa and a float32 exponent is float16, and not float32.

https://github.com/pytorch/pytorch/issues/197091

The lowering keeps the mantissa's dtype, in place of promoting the two.
"""

import torch


def run(compile, device="cpu", *, dtype=torch.float16):
    mantissa = torch.ones(2, dtype=dtype, device=device)
    return compile(lambda x, n: torch.ldexp(x, n))(mantissa, torch.full((2,), 3.0, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
