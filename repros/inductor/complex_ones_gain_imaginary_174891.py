"""Adding a broadcast tensor of complex ones adds 1 to the imaginary part too.

https://github.com/pytorch/pytorch/issues/174891
"""

import torch


def run(compile, device="cpu", *, real=False):
    x = torch.zeros(2, 2, dtype=torch.float32 if real else torch.complex64, device=device)
    return compile(lambda x: x + x.new_ones(2, 1))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
