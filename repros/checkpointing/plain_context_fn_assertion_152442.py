"""A checkpoint whose context_fn gives ordinary context managers trips an assertion.

https://github.com/pytorch/pytorch/issues/152442
"""

from contextlib import nullcontext

import torch
from torch.utils.checkpoint import checkpoint


def contexts():
    return nullcontext(), nullcontext()


def run(compile, device="cpu", *, with_contexts=True):
    def sine(x):
        options = {"context_fn": contexts} if with_contexts else {}
        return checkpoint(torch.sin, x, use_reentrant=False, **options)

    x = torch.ones(2, device=device, requires_grad=True)
    return torch.autograd.grad(compile(sine, backend="aot_eager")(x).sum(), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
