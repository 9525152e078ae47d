"""binary_cross_entropy accepts a target above 1, where eager raises.

https://github.com/pytorch/pytorch/issues/193757
"""

import torch
import torch.nn.functional as F


def run(compile, *, target=1.5):
    loss = compile(lambda x, target: F.binary_cross_entropy(x, target))
    return loss(torch.full((2,), 0.5), torch.full((2,), target))


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex(RuntimeError, "between 0 and 1"):
        run(torch.compile)
