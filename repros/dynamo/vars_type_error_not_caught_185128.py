"""The TypeError of `vars` with two arguments becomes an AssertionError that no handler catches.

https://github.com/pytorch/pytorch/pull/185128
"""

import torch


def run(compile, device="cpu", *, builtin=vars):
    def step(x):
        try:
            builtin(x, x)
        except TypeError:
            x = x + 1
        return x * 2

    return compile(step, backend="eager")(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
