"""Zeroing a tensor also zeroes the result of an earlier slice_scatter into it.

https://github.com/pytorch/pytorch/issues/198094
"""

import torch


def run(compile, device="cpu", *, zero=True):
    def flush(x, row):
        snapshot = x.slice_scatter(row, end=1)
        if zero:
            x.zero_()
        return snapshot

    return compile(flush)(torch.ones(3, 2, device=device), torch.full((1, 2), 2.0, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
