"""Compiled autograd trips an internal assertion in the backward of bilinear interpolation.

https://github.com/pytorch/pytorch/issues/197092
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, mode="bilinear"):
    def backpropagate(loss):
        loss.backward()

    x = torch.ones(1, 1, 2, 2, device=device, requires_grad=True)
    loss = F.interpolate(x, scale_factor=2, mode=mode).sum()
    with torch._dynamo.config.patch(compiled_autograd=True):
        compile(backpropagate, backend="eager", dynamic=True)(loss)
    return x.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
