"""Floor division of floats is one short where the quotient is exact: 148.0 // 37.0 gives 3.

https://github.com/pytorch/pytorch/pull/177926

It is lowered to the floor of Triton's float32 division, which is approximate.
"""

import torch


def run(compile, device="cuda", *, dtype=torch.float32):
    divisors = torch.arange(1, 65, device=device, dtype=dtype)
    return compile(lambda a, b: a // b)(4 * divisors, divisors)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
