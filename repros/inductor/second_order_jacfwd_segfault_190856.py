"""The forward-mode Hessian of a function that scales an identity matrix by a trace segfaults.

https://github.com/pytorch/pytorch/issues/190856
"""

import torch
from torch.func import jacfwd


def run(compile, *, twice=True):
    def f(x):
        return (x + x.trace() * torch.eye(3, dtype=x.dtype)).reciprocal().mean()

    x = torch.ones(3, 3, dtype=torch.float64)
    return compile(jacfwd(jacfwd(f)) if twice else jacfwd(f))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
