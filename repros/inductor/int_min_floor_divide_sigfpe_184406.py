"""Floor-dividing the smallest int32 by -1 kills the process.

https://github.com/pytorch/pytorch/issues/184406

The quotient overflows, and x86 traps on that. Eager wraps around.
"""

import torch


def run(compile, *, numerator=-(2**31)):
    a, b = (torch.tensor([n], dtype=torch.int32) for n in (numerator, -1))
    return compile(lambda a, b: a // b)(a, b)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
