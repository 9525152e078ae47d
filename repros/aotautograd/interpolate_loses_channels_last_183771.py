"""Nearest interpolation of a channels-last volume returns a contiguous one.

https://github.com/pytorch/pytorch/issues/183771
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, channels_last=True):
    x = torch.arange(48.0, device=device).view(2, 2, 2, 2, 3)
    if channels_last:
        x = x.contiguous(memory_format=torch.channels_last_3d)
    return compile(lambda x: F.interpolate(x, size=(2, 4, 5)), backend="aot_eager")(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), check_stride=True)
