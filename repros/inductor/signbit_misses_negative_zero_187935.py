"""`signbit` of a float64 -0.0 is False.

https://github.com/pytorch/pytorch/issues/187935

For every dtype but float32, the Triton kernel tests `x < 0`.
"""

import torch


def run(compile, device="cuda", *, dtype=torch.float64):
    x = torch.tensor([-0.0, 0.0, -1.0], device=device, dtype=dtype)
    return compile(lambda x: x.signbit())(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
