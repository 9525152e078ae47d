"""A foreach step of SGD on complex parameters fails to compile.

https://github.com/pytorch/pytorch/issues/197094

The foreach operator is made in-place again, but for complex tensors it falls back to ATen's, which
returns no list to index.
"""

import torch


def run(compile, device="cpu", *, foreach=True):
    weight = torch.ones(2, dtype=torch.complex64, device=device, requires_grad=True)
    weight.grad = torch.ones_like(weight)
    compile(torch.optim.SGD([weight], lr=0.5, foreach=foreach).step)()
    return weight


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
