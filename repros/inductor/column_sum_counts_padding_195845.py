"""A sum over rows, fused with a reduction over columns, counts rows that do not exist.

https://github.com/pytorch/pytorch/issues/195845

The mix-order kernel does not mask its last tile. Rows past the end load as 0, which the fused
addition turns into 1.
"""

import torch


def run(compile, device="cuda", *, rows=40961):
    def reduce_both_ways(x):
        y = x + 1
        return y.amax(1), y.sum(0)

    return compile(reduce_both_ways)(torch.zeros(rows, 129, device=device))[1]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0, atol=0)
