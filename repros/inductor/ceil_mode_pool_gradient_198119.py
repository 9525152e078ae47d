"""With ceil_mode, the gradient of avg_pool's last window is too small.

https://github.com/pytorch/pytorch/issues/198119

The backward lowering divides by the whole kernel, although that window overhangs the input.
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, count_include_pad=True):
    def pool(x):
        return F.avg_pool1d(x, 3, ceil_mode=True, count_include_pad=count_include_pad)

    x = torch.ones(1, 5, device=device, requires_grad=True)
    return torch.autograd.grad(compile(pool)(x).sum(), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
