"""A plain parameter whose .grad is a tensor subclass cannot be made fake.

https://github.com/pytorch/pytorch/issues/127470
"""

import torch
from torch.testing._internal.two_tensor import TwoTensor


def run(compile, device="cpu", *, has_grad=True):
    def total(x):
        return (x + weight).sum()

    weight = torch.nn.Parameter(torch.ones(2, device=device))
    x = TwoTensor(torch.ones(2, device=device), torch.ones(2, device=device))
    if has_grad:
        total(x).backward()
    return compile(total, backend="aot_eager")(x).a


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
