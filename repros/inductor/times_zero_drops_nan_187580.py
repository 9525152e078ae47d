"""Multiplying by the integer 0 turns NaN and infinity into 0, where eager gives NaN.

https://github.com/pytorch/pytorch/issues/187580

Inductor folds the product into a constant. That also costs `softshrink` its NaN, since its
decomposition has such a product.
"""

import torch


def run(compile, device="cpu", *, zero=0):
    return compile(lambda x: x * zero)(torch.tensor([torch.nan, torch.inf, 1.0], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), equal_nan=True)
