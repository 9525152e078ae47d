"""any() does not advance the iterator that it reads, so its items are seen again.

The fix for 152262 covers list() and its like, which read an iterator to its end.
"""

import torch


def run(compile, device="cpu", *, generator=False):
    def scale(x):
        factors = iter([0, 2, 3])
        any(factor for factor in factors) if generator else any(factors)
        return x * next(factors)

    return compile(scale, backend="eager")(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
