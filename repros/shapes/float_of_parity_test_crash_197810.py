"""`float()` of a test of a dynamic size's parity fails to compile.

https://github.com/pytorch/pytorch/issues/197810

The analysis of ranges converts the bounds of a truth value as if they were integers.
"""

import torch


def run(compile, *, dynamic=True):
    def shift(x):
        return x + float(x.shape[0] % 2 == 0)

    return compile(shift, dynamic=dynamic)(torch.ones(6))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
