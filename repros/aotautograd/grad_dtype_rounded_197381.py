"""A float32 gradient is rounded to bfloat16, although the weight's `grad_dtype` is float32.

https://github.com/pytorch/pytorch/pull/197381

AOTAutograd traces with a copy of the weight that has lost its `grad_dtype`.
"""

import torch


class Widen(torch.autograd.Function):
    @staticmethod
    def forward(ctx, weight):
        return weight.float()

    @staticmethod
    def backward(ctx, grad):
        return grad * 257  # which bfloat16 cannot hold


def run(compile, *, backend="aot_eager"):
    weight = torch.ones(1, dtype=torch.bfloat16, requires_grad=True)
    weight.grad_dtype = torch.float32
    compile(lambda w: Widen.apply(w), backend=backend)(weight).backward()
    return weight.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
