"""Adding a 0-d complex tensor to a complex vector fails to compile.

https://github.com/pytorch/pytorch/issues/160495
"""

import torch


def run(compile, device="cpu", *, shape=()):
    x = torch.ones(1, dtype=torch.complex64, device=device)
    offset = torch.ones(shape, dtype=torch.complex64, device=device)
    return compile(lambda x, offset: x + offset)(x, offset)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
