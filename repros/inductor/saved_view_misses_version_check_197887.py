"""Backward through `x @ weight` accepts an x that has since changed, and gives a wrong gradient.

https://github.com/pytorch/pytorch/issues/197887

The saved transpose of x is rebuilt by _reinterpret_tensor, without x's version counter.
"""

import torch


def run(compile, device="cpu", *, matmul=True):
    x = torch.ones(2, 2, device=device)
    weight = torch.ones(2, 2, device=device, requires_grad=True)
    output = compile(lambda x, weight: x @ weight if matmul else x * weight)(x, weight)
    x.add_(1)
    output.sum().backward()
    return weight.grad


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
        run(torch.compile)
