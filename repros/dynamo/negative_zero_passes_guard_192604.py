"""A graph that was compiled for the float 0.0 is reused for -0.0.

https://github.com/pytorch/pytorch/pull/192604
"""

import torch


def run(compile, device="cpu", *, first=0.0):
    divide = compile(lambda x, by: x / by, backend="eager", dynamic=False)
    x = torch.ones((), device=device)
    divide(x, first)
    return divide(x, -0.0)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
