"""Autotuning fails on an addmm whose bias has no dimensions.

https://github.com/pytorch/pytorch/issues/197107

The lowering reads the bias's first stride before it has checked its rank.
"""

import torch


def run(compile, device="cpu", *, scalar=True):
    bias, x = torch.ones(() if scalar else (2,), device=device), torch.ones(2, 2, device=device)
    return compile(lambda b, x: torch.addmm(b, x, x), options={"max_autotune": True})(bias, x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
