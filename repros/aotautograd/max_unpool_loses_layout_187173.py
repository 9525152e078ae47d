"""max_unpool2d of a channels-last image returns a contiguous one.

https://github.com/pytorch/pytorch/issues/187173

Its decomposition indexes a flat tensor, where the CPU kernel keeps the input's memory format.
"""

import torch
import torch.nn.functional as F


def run(compile, *, channels_last=True):
    x = torch.arange(32.0).view(1, 2, 4, 4)
    if channels_last:
        x = x.contiguous(memory_format=torch.channels_last)
    pooled, indices = F.max_pool2d(x, 2, return_indices=True)
    return compile(lambda pooled, indices: F.max_unpool2d(pooled, indices, 2))(pooled, indices)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), check_stride=True)
