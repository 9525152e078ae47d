"""argmin of `x.T + 0.5` gives the position in x, not in its transpose.

https://github.com/pytorch/pytorch/issues/197739
"""

import torch


def run(compile, device="cpu", *, transpose=True):
    x = torch.tensor([[1.0, 2], [0, 3]], device=device)
    return compile(lambda x: ((x.T if transpose else x) + 0.5).argmin())(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
