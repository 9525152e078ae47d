"""The forward-mode Hessian of a function that scales an identity matrix by a trace segfaults.

https://github.com/pytorch/pytorch/issues/190856

Forward mode makes zero tensors that have no storage, and a kernel reads one all the same.
"""

import torch
from torch.func import jacfwd
from torch.fx.experimental.proxy_tensor import make_fx


def run(compile, *, twice=True):
    def f(x):
        return (x + x.trace() * torch.eye(3, dtype=x.dtype)).reciprocal().mean()

    x = torch.ones(3, 3, dtype=torch.float64)
    # Traced beforehand, so that a fault in tracing forward mode is not taken for this one.
    derivative = make_fx(jacfwd(jacfwd(f)) if twice else jacfwd(f), tracing_mode="fake")(x)
    return compile(derivative)(x)


def zeros_alone(compile, *, storage=False):
    zeros = torch.zeros if storage else torch._efficientzerotensor
    return compile(lambda x: x + zeros(3).clone().cos())(torch.ones(3))


if __name__ == "__main__":
    for form in (zeros_alone, run):
        torch.testing.assert_close(form(torch.compile), form(lambda fn, **_: fn))
