"""An `assert` on a tensor never fires.

https://github.com/pytorch/pytorch/issues/147282

Dynamo turns it into `_assert_async`, which Inductor decomposes into nothing.
"""

import torch


def run(compile, *, backend="inductor"):
    def checked(labels, valid):
        assert valid, "a label is negative"
        return labels

    return compile(checked, backend=backend)(torch.tensor([-1]), torch.tensor(False))


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex((AssertionError, RuntimeError), "a label is negative"):
        run(torch.compile)
