"""random.shuffle gives the same order on every call.

https://github.com/pytorch/pytorch/issues/197085

Dynamo draws the permutation while it traces, and keeps it as a constant.
"""

import random

import torch


def run(compile, device="cpu", *, inside=True):
    def permute(x, order):
        if inside:
            order = list(range(8))
            random.shuffle(order)
        return x[order]

    random.seed(0)
    permute = compile(permute, backend="eager")
    orders = (None if inside else random.sample(range(8), 8) for _ in range(3))
    return len({str(permute(torch.arange(8, device=device), order)) for order in orders})


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
