"""The gradient through `avg_pool2d` of a gated sum is zero at the end of each image, on a GPU.

It happens only if the gate needs a gradient too, which is a sum over each image, and begins at
element 1,536 of those 1,600. timm's NFNets have this form.
"""

import torch
import torch.nn.functional as F


def block(x, gate, shortcut):
    return F.avg_pool2d(F.silu(x * gate + shortcut), 2)


def run(compile, device="cuda", *, side=40, gate_learns=True):
    x = torch.ones(4, 32, side, side, device=device, requires_grad=True)
    gate = torch.ones(4, 32, 1, 1, device=device, requires_grad=gate_learns)
    shortcut = torch.ones_like(x, requires_grad=True)
    pooled = compile(block)(x, gate, shortcut)
    pooled.backward(torch.ones_like(pooled))
    return shortcut.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
