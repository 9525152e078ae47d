"""On several threads, the gradient of a transposed `index_select` lands in the wrong elements.

https://github.com/pytorch/pytorch/issues/191837

A kernel that is tiled in two dimensions adds its inner offset twice to the index of an atomic add.
Only the first rows are selected here, so that the stray writes stay inside the tensor.
"""

import torch


def run(compile, *, transpose=True):
    def decay(x, index):
        rows = x.index_select(1, index)
        return rows.transpose(1, 2).cumsum(2) if transpose else rows.cumsum(1)

    x = torch.zeros(2, 40, 8, requires_grad=True)
    y = compile(decay, options={"cpp.dynamic_threads": True})(x, torch.arange(64) % 16)
    return torch.autograd.grad(y, x, torch.ones(y.shape))[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
