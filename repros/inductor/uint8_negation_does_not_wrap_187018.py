"""The negated absolute value of a uint8 does not wrap around before it is summed.

https://github.com/pytorch/pytorch/issues/187018
"""

import torch


def run(compile, *, absolute=True):
    def total(x):
        negated = -(x.abs() if absolute else x)
        return torch.cat([negated, negated]).sum()

    return compile(total)(torch.tensor([200, 250], dtype=torch.uint8))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
