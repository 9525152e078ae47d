"""`cumsum` of a broadcast sum does not compile once the scan is long enough to be split.

https://github.com/pytorch/pytorch/issues/180221

A split scan's kernel has no dimension for the other axes, and the broadcast load asks for one.
"""

import torch


def run(compile, device="cuda", *, length=129):
    x, bias = torch.ones(1, length, 64, device=device), torch.ones(64, device=device)
    return compile(lambda x, bias: (x + bias).cumsum(1))(x, bias)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
