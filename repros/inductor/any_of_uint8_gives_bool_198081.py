"""`any` of a uint8 tensor gives bool, where eager gives uint8.

https://github.com/pytorch/pytorch/issues/198081

Inductor has a lowering of its own for `any`, which leaves out the cast back.
"""

import torch


def run(compile, device="cpu", *, reduce=torch.any):
    return compile(lambda x: reduce(x))(torch.tensor([0, 3], dtype=torch.uint8, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
