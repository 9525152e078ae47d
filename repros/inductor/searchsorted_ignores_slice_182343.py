"""`searchsorted` into a slice of an input gives results that are off by the slice's start.

https://github.com/pytorch/pytorch/issues/182343

The lowering to Triton ignores the offset of the boundaries.
"""

import torch


def run(compile, device="cuda", *, slice_inside=True):
    def bucket(bounds, x):
        return torch.searchsorted(bounds[1:] if slice_inside else bounds, x)

    bounds = torch.tensor([0, 10, 20, 30], device=device)
    x = torch.tensor([5, 15, 25], device=device)
    return compile(bucket)(bounds if slice_inside else bounds[1:], x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
