"""An int64 `arange` times a large constant wraps around at 32 bits.

https://github.com/pytorch/pytorch/issues/175966

The product is folded into an index expression, which the Triton kernel computes in int32.
"""

import torch


def run(compile, device="cuda", *, constant=True):
    def nanoseconds(scale):
        scale = torch.tensor([10**9], device=device) if constant else scale
        return torch.arange(4, device=device) * scale

    return compile(nanoseconds)(torch.tensor([10**9], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
