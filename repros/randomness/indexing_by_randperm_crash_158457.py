"""Shuffling a tensor with randperm fails to compile.

https://github.com/pytorch/pytorch/issues/158457

The pattern for a sliced permutation matches a whole one too, and then lacks its `slice_shape`.
"""

import torch


def run(compile, device="cpu", *, argsort=False):
    def shuffled_sum(x):
        order = torch.rand_like(x[:, 0]).argsort() if argsort else torch.randperm(3, device=device)
        return x[order].sum(0)

    return compile(shuffled_sum)(torch.eye(3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
