"""torch calls torch.compile itself inside `cond`, and compiled functions call each other."""

import torch


@torch.compile(backend="aot_eager")
def inner(x):
    return torch.cond(x.sum() > 0, lambda t: t.sin(), lambda t: t.cos(), (x,))


@torch.compile(backend="aot_eager")
def outer(x):
    y = inner(x) + 1
    print("a graph break")
    return inner(y)


for size in (3, 4):
    outer(torch.randn(size))
    inner(torch.randn(size))
