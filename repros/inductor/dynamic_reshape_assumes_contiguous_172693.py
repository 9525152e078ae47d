"""With dynamic shapes, a reshape of a strided input reads it as if it were contiguous.

https://github.com/pytorch/pytorch/issues/172693

Inductor gives the view contiguous strides, and the output is rebuilt on the input with those.
"""

import torch


def run(compile, device="cpu", *, dynamic=True):
    x = torch.arange(24.0, device=device).view(2, 3, 4)[..., :2]
    return compile(lambda x: x.reshape(-1, x.size(2)), dynamic=dynamic)(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
