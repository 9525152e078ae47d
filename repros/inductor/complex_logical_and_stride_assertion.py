"""`logical_and` of a row and a transposed complex tensor fails Inductor's check of its strides.

Inductor calls eager's kernel, whose result has other strides than the meta function foretold.
"""

import torch


def run(compile, device="cpu", *, transposed=True):
    row = torch.ones(2, device=device)
    x = torch.ones(2, 2, dtype=torch.complex64, device=device)
    return compile(lambda row, x: torch.logical_and(row, x))(row, x.T if transposed else x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
