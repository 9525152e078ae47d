"""Cloning a slice that is at first the whole tensor recompiles for other lengths, unlike in 2.7.

https://github.com/pytorch/pytorch/issues/157921

The slice is contiguous only at that length, and the check for that fixes the size.
"""

import torch


def run(compile, *, first=8):
    step = compile(
        lambda table, x: table.narrow(1, 0, len(x)).clone(), backend="aot_eager", dynamic=True
    )
    return [step(torch.ones(2, 8), torch.ones(n)) for n in (first, 5)]


if __name__ == "__main__":
    torch._dynamo.config.error_on_recompile = True
    run(torch.compile)
