"""A scatter into one element adds too much unless the source's length is a power of two.

https://github.com/pytorch/pytorch/issues/178871

The index is a constant, so the atomic add has no mask, and lanes past the end add the bias too.
"""

import torch


def run(compile, device="cuda", *, length=5):
    def pool(x, bias, index):
        return x.new_zeros(1).scatter_reduce(0, index, x + bias, "sum")

    index = torch.zeros(length, device=device, dtype=torch.long)
    return compile(pool)(torch.zeros(length, device=device), torch.ones(1, device=device), index)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
