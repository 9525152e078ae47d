"""Sums over both dimensions raise if the width is dynamic and a sum of terms, such as s - 1.

https://github.com/pytorch/pytorch/pull/176483

The wrapper slices the mix-order kernel's workspace by a product that lacks parentheses.
"""

import torch


def run(compile, device="cuda", *, skip=1):
    def sum_both_ways(x):
        return x[:, skip:].sum(1), x[:, skip:].sum(0)

    x = torch.ones(32768, 257, device=device)
    torch._dynamo.mark_dynamic(x, 1, min=200, max=512)
    return compile(sum_both_ways)(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
