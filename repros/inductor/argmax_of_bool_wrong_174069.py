"""`max` over a dimension of a bool tensor gives the index of a False.

https://github.com/pytorch/pytorch/issues/174069

Triton's comparisons of bools do not order them as eager's do.
"""

import torch


def run(compile, device="cuda", *, dtype=torch.bool):
    mask = torch.zeros(8, 32, device=device, dtype=dtype)
    mask[4] = 1
    return compile(lambda mask: mask.max(0).indices)(mask)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
