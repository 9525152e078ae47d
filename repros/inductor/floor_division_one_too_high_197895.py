"""`1.0 // 0.1` is 10 for tensors, where eager and Python give 9.

https://github.com/pytorch/pytorch/issues/197895

Inductor takes the floor of the rounded quotient. Eager subtracts the remainder before it divides.
"""

import torch


def run(compile, device="cpu", *, width=0.1):
    x, width = torch.ones(2, device=device), torch.full((2,), width, device=device)
    return compile(lambda x, width: x // width)(x, width)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
