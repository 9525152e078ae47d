"""The minimum of a uint8 tensor is a value that the tensor does not hold.

https://github.com/pytorch/pytorch/issues/191499
"""

import torch


def run(compile, *, dtype=torch.uint8):
    return compile(lambda x: x.min())(torch.arange(10, 44, dtype=dtype))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
