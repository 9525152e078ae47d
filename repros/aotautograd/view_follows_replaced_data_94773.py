"""Assigning to `x.data` also changes a view of x that was taken before.

https://github.com/pytorch/pytorch/issues/94773
"""

import torch


def run(compile, device="cpu", *, clone=False):
    def replace(x, new):
        old = x.clone() if clone else x[:]
        x.data = new
        return old

    x, new = torch.zeros(2, device=device), torch.ones(2, device=device)
    return compile(replace, backend="aot_eager")(x, new)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
