"""`torch.Tensor(x.shape)` makes a tensor that holds the sizes, in place of one with that shape.

https://github.com/pytorch/pytorch/pull/196717
"""

import torch


def run(compile, device="cpu", *, unpacked=False):
    def blank(x):
        return (torch.Tensor(*x.shape) if unpacked else torch.Tensor(x.shape)).zero_()

    return compile(blank, backend="eager")(torch.ones(2, 3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
