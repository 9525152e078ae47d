"""rand_like of an integer tensor returns zeros, where eager raises.

https://github.com/pytorch/pytorch/issues/195673

Numbers are drawn from [0, 1), and then truncated to the dtype.
"""

import torch


def run(compile, device="cpu", *, dtype=torch.int64):
    return compile(lambda x: torch.rand_like(x))(torch.ones(4, dtype=dtype, device=device))


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex(RuntimeError, "Long|int64|floating"):
        run(torch.compile)
