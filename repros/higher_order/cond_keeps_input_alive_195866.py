"""Compiling a function with torch.cond keeps its input alive until the garbage collector runs.

https://github.com/pytorch/pytorch/issues/195866
"""

import gc
import weakref

import torch


def run(compile, *, cond=True):
    def total(flag, x):
        return torch.cond(flag, lambda: x.sum(), lambda: x.mean()) if cond else x.sum()

    gc.disable()
    x = torch.ones(2)
    result, kept = compile(total, backend="eager")(torch.tensor(True), x), weakref.ref(x)
    del x
    return {"total": result, "freed": kept() is None}


if __name__ == "__main__":
    assert run(torch.compile)["freed"]
