"""`except IndexError` does not catch a dimension that is out of range.

https://github.com/pytorch/pytorch/issues/198192

The error arises while Dynamo runs the op on fake tensors, and never reaches the traced handler.
"""

import torch


def run(compile, device="cpu", *, dim=2):
    def total(x):
        try:
            return x.sum(dim)
        except IndexError:
            return x.sum()

    return compile(total, backend="eager")(torch.ones(2, 3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
