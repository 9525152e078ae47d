"""A functools.partial cannot be a dict's key under fullgraph.

https://github.com/pytorch/pytorch/issues/169010
"""

from functools import partial

import torch


def scale(x, factor):
    return x * factor


def run(compile, device="cpu", *, bind=True):
    def look_up(x):
        key = partial(scale, factor=2) if bind else scale
        offsets = {}
        offsets[key] = 1
        return x + offsets[key]

    return compile(look_up, backend="eager", fullgraph=True)(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
