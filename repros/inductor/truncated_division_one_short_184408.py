"""Truncating division of floats is one short where the quotient is exact: 148 / 37 gives 3.

https://github.com/pytorch/pytorch/issues/184408

Triton's float32 division is approximate, and a quotient just under 4 is then cut to 3.
"""

import torch


def run(compile, device="cuda", *, dtype=torch.float32):
    a = torch.tensor([148, 1073, 2112], device=device, dtype=dtype)
    b = torch.tensor([37, 37, 33], device=device, dtype=dtype)
    return compile(lambda a, b: torch.div(a, b, rounding_mode="trunc"))(a, b)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
