"""Padding the rows of a table lookup gives C++ that does not compile.

https://github.com/pytorch/pytorch/pull/178148

The bounds check of a vector of indices builds its mask from a scalar, with a constructor that
does not exist.
"""

import torch


def run(compile, *, rows=True):
    def look_up(table, index):
        return torch.nn.functional.pad(table[index] * 2 + 1, (0, 0, 1, 0) if rows else (1, 0))

    return compile(look_up)(torch.arange(64.0), torch.arange(64).view(2, 32))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
