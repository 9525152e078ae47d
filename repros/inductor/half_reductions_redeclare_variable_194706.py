"""The float16 Jacobian of a function with a product and a sum gives C++ that does not compile.

https://github.com/pytorch/pytorch/issues/194706

The kernel declares one of its accumulators twice.
"""

import torch


def run(compile, *, dtype=torch.float16):
    def f(x):
        return ((x + x.prod()) @ (x + x.sum()) @ (x + x.sum())).sum()

    return compile(torch.func.jacfwd(f))(torch.linspace(0.1, 0.9, 9, dtype=dtype).view(3, 3))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0.01, atol=0.01)
