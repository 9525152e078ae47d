"""A functools.wraps wrapper of a disabled function is bypassed.

https://github.com/pytorch/pytorch/issues/172732

`wraps` copies the attribute by which Dynamo finds the function inside its own wrappers.
"""

import functools

import torch


def run(compile, device="cpu", *, wraps=True):
    increment = torch.compiler.disable(lambda x: x + 1)

    def doubled(x):
        return increment(x) * 2

    if wraps:
        doubled = functools.wraps(increment)(doubled)
    return compile(doubled, backend="eager")(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
