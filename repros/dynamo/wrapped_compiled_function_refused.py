"""A `functools.wraps` wrapper of a compiled function cannot be compiled.

The wrapper inherits `get_compiler_config`, and Dynamo asserts that what it wraps has none.
"""

import functools

import torch


def run(compile, *, wraps=True):
    double = compile(lambda x: x * 2, backend="eager")

    def wrapper(x):
        return double(x)

    if wraps:
        functools.update_wrapper(wrapper, double)
    return compile(wrapper, backend="eager")(torch.ones(2))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
