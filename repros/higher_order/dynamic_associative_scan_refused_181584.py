"""`associative_scan` over a matrix does not compile with dynamic shapes.

https://github.com/pytorch/pytorch/issues/181584

The sizes become lifted arguments of the combining function, which the lowering refuses.
"""

import torch
from torch._higher_order_ops import associative_scan


def run(compile, device="cuda", *, dynamic=True):
    def running_total(x):
        return associative_scan(lambda a, b: a + b, x, dim=1)

    return compile(running_total, dynamic=dynamic)(torch.ones(4, 8, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
