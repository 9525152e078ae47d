"""max gives the wrong indices over the sum of a transposed and a contiguous matrix.

https://github.com/pytorch/pytorch/issues/178964
"""

import torch


def run(compile, *, contiguous=False):
    torch.manual_seed(0)
    a, b = torch.randn(16, 16).T, torch.randn(16, 16)
    return compile(lambda a, b: (a + b).max(1).indices)(a.contiguous() if contiguous else a, b)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
