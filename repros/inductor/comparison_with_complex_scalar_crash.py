"""Comparing a real tensor with a complex number fails to compile.

Report 172826 has a like error for other operators.
"""

import torch


def run(compile, device="cpu", *, number=2j):
    return compile(lambda x: x == number)(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
