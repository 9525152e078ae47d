"""Reflection padding of a channels-last image returns a contiguous one.

https://github.com/pytorch/pytorch/issues/183770
"""

import torch
import torch.nn.functional as F


def run(compile, *, channels_last=True):
    x = torch.arange(36.0).view(2, 2, 3, 3)
    if channels_last:
        x = x.contiguous(memory_format=torch.channels_last)
    return compile(lambda x: F.pad(x, (1, 1, 1, 1), mode="reflect"))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), check_stride=True)
