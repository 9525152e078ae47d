"""After an indexed write to x, `x += x.flip(0)` reads rows that it has already updated.

https://github.com/pytorch/pytorch/issues/198270

The copy back into x is fused with the read of x at other positions.
"""

import torch


def run(compile, *, indexed=True):
    def update(x):
        rows = torch.arange(4) if indexed else slice(None)
        x[rows] = x * 2
        x += x.flip(0)

    x = torch.arange(32.0).view(4, 8)
    compile(update)(x)
    return x


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
