"""A transposed convolution followed by group and layer norms corrupts the heap.

https://github.com/pytorch/pytorch/issues/181688

glibc notices only when it frees a damaged block, which depends on the heap's layout. So the
outputs of many calls are kept, and a pass is weaker evidence than a crash.
"""

import torch
from torch import nn


def run(compile, *, layer_norms=2):
    torch.manual_seed(0)
    norms = [nn.LayerNorm(12) for _ in range(layer_norms)]
    model = nn.Sequential(nn.ConvTranspose2d(8, 6, 2), nn.GroupNorm(6, 6), *norms)
    forward, x = compile(lambda x: model(x.clamp(-2, 2))), torch.randn(9, 8, 14, 11)
    return [forward(x).detach() for _ in range(20)]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
