"""The cumsum of a constant bool tensor ignores its `dtype`, and returns int64.

https://github.com/pytorch/pytorch/issues/189518

The pattern pointless_cumsum_replacement takes its dtype from the constant alone.
"""

import torch


def run(compile, device="cpu", *, constant=True):
    def count(mask):
        return (torch.ones(3, dtype=torch.bool, device=device) if constant else mask).cumsum(
            0, dtype=torch.float32
        )

    return compile(count)(torch.ones(3, dtype=torch.bool, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
