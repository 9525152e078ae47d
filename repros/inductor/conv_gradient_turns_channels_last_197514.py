"""With layout optimization forced, the gradient of conv2d's contiguous input is channels-last.

https://github.com/pytorch/pytorch/issues/197514

The backward graph's output strides are recorded after they have already become channels-last.
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, optimize=True):
    x = torch.ones(1, 3, 4, 4, device=device, requires_grad=True)
    weight = torch.ones(3, 3, 3, 3, device=device)
    options = {"layout_optimization": optimize, "force_layout_optimization": optimize}
    output = compile(lambda x: F.conv2d(x, weight), options=options)(x)
    return torch.autograd.grad(output, x, torch.ones_like(output))[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), check_stride=True)
