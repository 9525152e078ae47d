"""A write through unfold windows that leave gaps zeroes the elements in the gaps.

https://github.com/pytorch/pytorch/issues/198102
"""

import torch


def run(compile, device="cpu", *, step=4):
    x = torch.ones(6, device=device)
    compile(lambda x: x.unfold(0, 2, step).mul_(2), backend="aot_eager")(x)
    return x


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
