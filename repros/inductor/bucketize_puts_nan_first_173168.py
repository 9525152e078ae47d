"""`bucketize` puts NaN in the first bucket, where eager puts it in the last.

https://github.com/pytorch/pytorch/pull/173168

Every comparison with NaN is false, which sends Triton's binary search to the left.
"""

import math

import torch


def run(compile, device="cuda", *, value=math.nan):
    x = torch.tensor([value], device=device)
    return compile(lambda x, edges: torch.bucketize(x, edges))(x, torch.arange(3.0, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
