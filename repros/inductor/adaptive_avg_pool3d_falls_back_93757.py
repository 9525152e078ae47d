"""Inductor generates no code for adaptive_avg_pool3d, and calls the ATen kernel.

https://github.com/pytorch/pytorch/issues/93757

The values are right, but nothing fuses with the pooling. Also reported in
https://discuss.pytorch.org/t/170517.
"""

import torch
import torch.nn.functional as F
from torch._inductor.utils import run_and_get_code


def run(compile, device="cpu", *, as_mean=False):
    def pool(x):
        return x.unflatten(1, (2, -1)).mean(2) if as_mean else F.adaptive_avg_pool3d(x, (2, 3, 3))

    return compile(pool)(torch.arange(72.0, device=device).view(1, 8, 3, 3))


if __name__ == "__main__":
    _, files = run_and_get_code(run, torch.compile)
    assert "aten._adaptive_avg_pool3d.default(" not in "".join(files), "the code calls ATen"
