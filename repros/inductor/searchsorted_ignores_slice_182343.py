"""`searchsorted` into a slice of an input gives results that are off by the slice's start.

https://github.com/pytorch/pytorch/issues/182343

The lowering to Triton ignores the offset of the boundaries.
"""

import torch


def run(compile, device="cuda", *, start=1):
    def bucket(bounds, x):
        return torch.searchsorted(bounds[start:], x)

    bounds = torch.tensor([0, 10, 20, 30], device=device)
    return compile(bucket)(bounds, torch.tensor([5, 15, 25], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
