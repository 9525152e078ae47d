"""A dual tensor loses its tangent in a compiled function.

https://github.com/pytorch/pytorch/issues/187284
"""

import torch
from torch.autograd import forward_ad


def run(compile, device="cpu"):
    with forward_ad.dual_level():
        x = forward_ad.make_dual(torch.arange(3.0, device=device), torch.ones(3, device=device))
        return forward_ad.unpack_dual(compile(lambda x: x * x)(x))._asdict()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
