"""Scattering a number into a constant bfloat16 tensor gives float32.

https://github.com/pytorch/pytorch/pull/186481

A pass rewrites the pair as `where` of two Python numbers, and forgets the constant's dtype.
"""

import torch


def run(compile, device="cpu", *, dtype=torch.bfloat16):
    def one_hot(labels):
        return torch.full((2, 4), 0.0, dtype=dtype, device=device).scatter(1, labels, 1.0)

    return compile(one_hot)(torch.tensor([[0], [3]], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
