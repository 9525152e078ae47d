"""embedding wraps a negative index around, where eager raises.

https://github.com/pytorch/pytorch/issues/183608
"""

import torch
import torch.nn.functional as F


def run(compile, *, index=-1):
    return compile(lambda ids, table: F.embedding(ids, table))(
        torch.tensor([0, index]), torch.eye(3)
    )


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex((IndexError, RuntimeError), "index out of"):
        run(torch.compile)
