"""A tensor that is alive at a graph break is kept until the function returns.

https://github.com/pytorch/pytorch/issues/122512

The frame before the break still holds what it handed to the rest of the function.
"""

import weakref

import torch


def run(compile, *, breaks=True, at_break=lambda x: None, at_end=lambda: None):
    def step(x):
        y = x.expand(2**22) + 1
        if breaks:
            torch._dynamo.graph_break()
        at_break(y)
        y = y * 2
        at_end()
        return (y * 2).sum()

    return compile(step, backend="eager")(torch.ones(1))


if __name__ == "__main__":
    seen = []

    @torch.compiler.disable
    def is_freed():
        assert seen[0]() is None, "the tensor from before the break is still alive"

    note = torch.compiler.disable(lambda y: seen.append(weakref.ref(y)))
    run(torch.compile, at_break=note, at_end=is_freed)
