"""Shifting rows down through a clone smears the first row over all the others.

https://github.com/pytorch/pytorch/issues/197829

The clone is dropped, so the kernel reads rows that it has already overwritten.
"""

import torch


def run(compile, device="cpu", *, source=slice(None, -1), target=slice(1, None)):
    def shift(x):
        x[target] = x[source].clone()

    x = torch.arange(64.0, device=device).view(4, 16)
    compile(shift)(x)
    return x


def race(compile, device="cuda", *, rows=8192, in_place=True):
    """On a GPU the blocks race, so it takes more rows than run at once."""

    def shift(x, out):
        out[1:] = x[:-1].clone()

    row = torch.arange(rows, device=device)[:, None]
    x = row.repeat(1, 2048).float()
    out = x if in_place else x.clone()
    compile(shift)(x, out)
    return {"wrong_values": int((out[1:] != row[:-1]).sum())}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
