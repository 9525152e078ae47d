"""A sum of floats with `dtype=torch.int8` comes out four times too large.

A vector has four times as many lanes for int8 as for floats, and the sum takes in all of them.
Report 191499 has the like fault in `amin`.
"""

import torch


def run(compile, *, dtype=torch.int8):
    return compile(lambda x: x.sum(dtype=dtype))(torch.ones(16))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
