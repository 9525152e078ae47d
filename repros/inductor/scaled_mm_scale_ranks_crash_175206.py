"""`_scaled_mm` does not compile if one scale has the shape [1] and the other is a scalar.

https://github.com/pytorch/pytorch/issues/175206
"""

import torch


def run(compile, device="cuda", *, shape=(1,)):
    def multiply(a, b, scale_a, scale_b):
        return torch._scaled_mm(a, b.T, scale_a, scale_b, out_dtype=torch.float32)

    a, b = (torch.ones(32, 32, device=device).to(torch.float8_e4m3fn) for _ in "ab")
    return compile(multiply)(a, b, torch.ones(shape, device=device), torch.ones((), device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
