"""An instance norm, flattened into a batch norm, trips an assertion in C++ loop fusion.

https://github.com/pytorch/pytorch/issues/183370
"""

import torch
from torch import nn


def run(compile, *, last=nn.BatchNorm1d):
    first, second = nn.Sequential(nn.InstanceNorm2d(7), nn.RReLU()).eval(), last(63).eval()
    torch.manual_seed(0)
    return compile(lambda x: second(first(x).flatten(1).clamp(max=10).exp()))(
        torch.randn(8, 7, 3, 3)
    )


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
