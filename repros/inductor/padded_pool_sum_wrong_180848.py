"""The sum over a flattened adaptive pool is wrong for every sample but the first.

https://github.com/pytorch/pytorch/issues/180848

The kernel that writes the pool and the one that reads it disagree on a padded batch stride.
"""

import torch


def run(compile, device="cuda", *, channels=33):
    def pool_and_sum(x):
        return torch.nn.functional.adaptive_avg_pool2d(x, 7).flatten(1).sum(1)

    torch.manual_seed(0)
    x = torch.randn(2, channels, 8, 8, device=device, dtype=torch.float64)
    return compile(pool_and_sum)(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
