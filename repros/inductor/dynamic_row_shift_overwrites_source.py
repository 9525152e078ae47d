"""With dynamic shapes, shifting rows down through a clone still smears the first row.

The fix for 197829, in 2.15.0, covers static shapes alone.
"""

import torch


def run(compile, *, source=slice(None, -1), target=slice(1, None)):
    def shift(x):
        x[target] = x[source].clone()

    x = torch.arange(64.0).view(4, 16)
    compile(shift, dynamic=True)(x)
    return x


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
