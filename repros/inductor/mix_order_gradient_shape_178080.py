"""A compiled backward returns the gradient of a (1, C, 1, 1) parameter with the shape (C,).

https://github.com/pytorch/pytorch/issues/178080

It takes a mix-order reduction, which Inductor uses from 5 * 2**20 elements on.
"""

import torch
from torch.nn.functional import conv2d


def run(compile, device="cuda", *, channels=253):
    def block(image, widen, scale, narrow):
        x = conv2d(image, widen)
        return conv2d(x / x.sum(1, keepdim=True) * scale, narrow)

    torch.manual_seed(0)
    shapes = (channels, 4, 1, 1), (1, channels, 1, 1), (1, channels, 1, 1)
    widen, scale, narrow = (torch.rand(s, device=device, requires_grad=True) for s in shapes)
    compile(block)(torch.rand(64, 4, 18, 18, device=device), widen, scale, narrow).sum().backward()
    return scale.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0.01, atol=0.01)
