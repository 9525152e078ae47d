"""With `combo_kernels`, two independent operations fail to compile for the CPU.

https://github.com/pytorch/pytorch/issues/167780

The scheduler groups them, though only the Triton back end can write such a kernel.
"""

import torch


def run(compile, *, combo=True):
    both = compile(lambda x, y: (x + 1, y * 2), options={"combo_kernels": combo})
    return both(torch.ones(2), torch.ones(3))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
