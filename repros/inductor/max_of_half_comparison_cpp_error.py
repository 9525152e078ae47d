"""The `max` of a comparison of float16 values gives C++ that does not compile.

Report 143568 had a like error for float32, which is fixed.
"""

import torch


def run(compile, *, dtype=torch.float16):
    return compile(lambda x: (x >= 0).max())(torch.ones(33, dtype=dtype))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
