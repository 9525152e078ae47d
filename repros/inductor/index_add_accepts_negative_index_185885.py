"""index_add wraps a negative index around, where eager raises.

https://github.com/pytorch/pytorch/issues/185885

Upstream disputes which of the two should change.
"""

import torch


def run(compile, *, index=-1):
    add = compile(lambda x, index, rows: x.index_add(0, index, rows))
    return add(torch.zeros(3, 2), torch.tensor([index]), torch.ones(1, 2))


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex((IndexError, RuntimeError), "out of (bounds|range)"):
        run(torch.compile)
