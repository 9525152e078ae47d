"""`logical_and` of a row and a transposed complex tensor fails Inductor's check of its strides.

Inductor calls eager's kernel, whose result has other strides than the meta function foretold.
"""

import torch


def run(compile, *, transposed=True):
    x = torch.ones(2, 2, dtype=torch.complex64)
    return compile(lambda row, x: torch.logical_and(row, x))(
        torch.ones(2), x.T if transposed else x
    )


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
