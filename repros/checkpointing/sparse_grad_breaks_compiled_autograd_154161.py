"""Compiled autograd fails on a leaf whose .grad is sparse.

https://github.com/pytorch/pytorch/issues/154161

Dynamo records an empty stride for a sparse tensor, and the code that tracks which dimensions vary
indexes it.
"""

import torch


def run(compile, device="cpu", *, sparse=True):
    def accumulate(grad, incoming):
        weight = torch.ones(2, device=device).requires_grad_()
        weight.grad = grad
        weight.backward(incoming)
        return weight.grad * 2

    grad = torch.ones(2, device=device)
    with torch._dynamo.config.patch(compiled_autograd=True):
        return compile(accumulate, backend="eager")(grad.to_sparse() if sparse else grad, grad + 1)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
