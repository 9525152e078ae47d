"""Dropout in eval mode returns a copy, so an in-place op on its result misses the input.

https://github.com/pytorch/pytorch/issues/195422

Its decomposition clones the input, where eager returns the input itself.
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, dropout=True):
    def increment(x):
        return (F.dropout(x, training=False) if dropout else x).add_(1)

    x = torch.zeros(2, device=device)
    return {"output": compile(increment)(x), "input": x}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
