"""Filling the regions of a new tensor one by one gives C++ that does not compile.

https://github.com/pytorch/pytorch/issues/179135

This is how Swin builds the mask of its shifted windows. The code takes a scalar for a vector.
"""

import itertools

import torch


def run(compile, *, bands=3):
    slices = [slice(0, -8), slice(-8, -4), slice(-4, None)][:bands]

    def regions(x):
        mask = x.new_zeros(16, 16)
        for number, region in enumerate(itertools.product(slices, slices)):
            mask[region] = number
        return mask + x

    return compile(regions)(torch.zeros(16, 16))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
