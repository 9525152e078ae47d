"""An iterator that list() has used up still yields items.

https://github.com/pytorch/pytorch/issues/152262
"""

import torch


def run(compile, device="cpu", *, loop=False):
    def scale(x):
        factors = iter([2, 3])
        used = [factor + 0 for factor in factors] if loop else list(factors)
        return x * len(used) * next(factors, 1)

    return compile(scale, backend="eager")(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
