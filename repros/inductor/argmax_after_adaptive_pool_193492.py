"""argmax after adaptive_avg_pool1d of a transposed input points at the wrong element.

https://github.com/pytorch/pytorch/issues/193492
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, contiguous=False):
    x = torch.zeros(4, 4, 3, device=device).transpose(0, 1)
    x[1, 3, 2] = 1
    peak = compile(lambda x: F.adaptive_avg_pool1d(x, 2).argmax())
    return peak(x.contiguous() if contiguous else x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
