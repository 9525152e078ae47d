"""Negating 0.0 gives 0.0, so that `atan2(x, -x)` is 0 in place of pi.

https://github.com/pytorch/pytorch/issues/185696

Triton computes `-x` as `0 - x`.
"""

import torch


def run(compile, device="cuda", *, value=0.0):
    x = torch.tensor([value], device=device)
    return compile(lambda x: torch.atan2(x, -x))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
