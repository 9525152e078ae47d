"""The cumsum of a 0-d constant crashes Inductor.

https://github.com/pytorch/pytorch/issues/193263

The pattern pointless_cumsum_replacement looks up the length of a dimension that is not there.
"""

import torch


def run(compile, device="cpu", *, shape=()):
    return compile(lambda: torch.full(shape, 2.0, device=device).cumsum(0))()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
