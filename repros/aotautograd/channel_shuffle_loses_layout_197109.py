"""channel_shuffle of a channels-last image returns a contiguous one.

https://github.com/pytorch/pytorch/issues/197109
"""

import torch
import torch.nn.functional as F


def run(compile, *, channels_last=True):
    x = torch.arange(32.0).view(2, 4, 2, 2)
    if channels_last:
        x = x.contiguous(memory_format=torch.channels_last)
    return compile(lambda x: F.channel_shuffle(x, 2))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), check_stride=True)
