"""With combo kernels, two short sums over a bounded dynamic dimension do not compile.

https://github.com/pytorch/pytorch/issues/187269

The bound makes them persistent reductions, whose size a combo kernel takes to be static.
"""

import torch


def run(compile, device="cuda", *, combo_kernels=True):
    a, b = torch.ones(8, 16, device=device), torch.ones(12, 16, device=device)
    for x in (a, b):
        torch._dynamo.mark_dynamic(x, 1, min=2, max=64)
    options = {"combo_kernels": combo_kernels}
    return compile(lambda a, b: (a.sum(1), b.sum(1)), options=options)(a, b)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
