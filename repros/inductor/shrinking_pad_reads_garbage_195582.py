"""A negative pad between a flattened batch norm and a linear layer gives garbage.

https://github.com/pytorch/pytorch/issues/195582
"""

import torch
from torch import nn


def run(compile, *, pad=True):
    def head(image):
        features = norm(conv(image)).flatten(1)
        return linear(nn.functional.pad(features, (0, -400)) if pad else features[:, :50])

    torch.manual_seed(0)
    conv, norm, linear = nn.Conv2d(1, 50, 2), nn.BatchNorm2d(50).eval(), nn.Linear(50, 10)
    with torch.no_grad():
        return compile(head)(torch.randn(3, 1, 4, 4))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
