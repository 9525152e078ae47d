"""Comparing a test of dynamic sizes with another truth value by `==` crashes Dynamo.

https://github.com/pytorch/pytorch/issues/124110

The two sides are subtracted and ordered as if they were numbers.
"""

import torch


def run(compile, *, constant=False, dynamic=True):
    def resize(x):
        height, width = x.shape
        wanted = True if constant else height > 5
        return x - 1 if wanted == (height > width) else x + 1

    return compile(resize, backend="eager", dynamic=dynamic)(torch.ones(4, 3))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
