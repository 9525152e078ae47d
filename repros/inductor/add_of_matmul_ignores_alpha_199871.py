"""`torch.add(bias, a @ b, alpha=2)` ignores `alpha`.

https://github.com/pytorch/pytorch/pull/199871

The pattern that fuses the two into `addmm` matches whatever the keyword arguments are.
"""

import torch


def run(compile, *, alpha=2):
    scaled_sum = compile(lambda bias, x: torch.add(bias, x @ x, alpha=alpha))
    return scaled_sum(torch.ones(2), torch.ones(2, 2))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
