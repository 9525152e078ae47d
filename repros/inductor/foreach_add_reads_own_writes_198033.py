"""_foreach_add_ of a tensor and its own flip reads rows that it has already updated.

https://github.com/pytorch/pytorch/issues/198033
"""

import torch


def run(compile, device="cpu", *, foreach=True):
    def symmetrize(x):
        if foreach:
            torch._foreach_add_([x], [x.flip(0)])
        else:
            x.add_(x.flip(0))

    x = torch.ones(2, 16, device=device)
    compile(symmetrize)(x)
    return x


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
