"""Shifting rows down through a clone smears the first row if both bounds are dynamic ints.

The fix for 197829, in 2.15.0, holds where either bound is a literal, even under `dynamic=True`.
"""

import torch


def run(compile, *, literal=False, in_place=True):
    def shift(x, start, stop):
        out = x if in_place else x.clone()
        out[start:] = x[: -1 if literal else stop].clone()
        return out

    return compile(shift, dynamic=True)(torch.arange(64.0).view(4, 16), 1, -1)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
