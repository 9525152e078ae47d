"""The graph for a set of integers is reused for equal floats, so the result has the wrong dtype.

The guard compares the two sets, and {2} == {2.0}.
"""

import torch


def run(compile, device="cpu", *, container="set"):
    make = {"set": set, "list": list}[container]
    scale = compile(lambda x, factors: x * next(iter(factors)), backend="eager")
    counts = torch.arange(3, device=device)
    scale(counts, make([2]))
    return scale(counts, make([2.0]))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
