"""A function that differs from an earlier one only in a default argument reuses its graph.

https://github.com/pytorch/pytorch/issues/178365

The masks of ring attention differ in just this way, so each chunk gets the offset of the first.
"""

import torch


def run(compile, device="cpu", *, as_default=True):
    def shifter(offset):
        return (lambda x, by=offset: x + by) if as_default else (lambda x: x + offset)

    apply = compile(lambda shift, x: shift(x), backend="eager")
    x = torch.zeros((), device=device)
    return {"first": apply(shifter(1), x), "second": apply(shifter(2), x)}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
