"""A Triton kernel does not compile if it calls a helper by another name than that of its `def`.

https://github.com/pytorch/pytorch/issues/194170

Inductor copies the helper's source, which binds the name of the `def` alone.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def double(x):
    return x * 2


twice = double


@triton.jit
def by_alias(x):
    tl.store(x, twice(tl.load(x)))


@triton.jit
def by_name(x):
    tl.store(x, double(tl.load(x)))


def run(compile, device="cuda", *, alias=True):
    kernel = by_alias if alias else by_name
    x = torch.ones(1, device=device)
    compile(lambda x: kernel[(1,)](x), fullgraph=True)(x)
    return x


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
