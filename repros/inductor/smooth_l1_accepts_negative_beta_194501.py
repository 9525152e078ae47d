"""smooth_l1_loss accepts a negative beta, where eager raises.

https://github.com/pytorch/pytorch/issues/194501
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, beta=-1.0):
    loss = compile(lambda x, target: F.smooth_l1_loss(x, target, beta=beta))
    return loss(torch.ones(2, device=device), torch.zeros(2, device=device))


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex(RuntimeError, "beta"):
        run(torch.compile)
