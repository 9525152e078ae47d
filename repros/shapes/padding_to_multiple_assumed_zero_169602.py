"""`-n % 4` of a dynamic size is taken never to be positive.

https://github.com/pytorch/pytorch/issues/169602

The range analysis of Python's modulo is wrong for a negative dividend.
"""

import torch


def run(compile, device="cpu", *, negate=True):
    def pad_to_four(x):
        padding = -len(x) % 4 if negate else (4 - len(x) % 4) % 4
        return x.clone() if padding <= 0 else torch.nn.functional.pad(x, (0, padding))

    return len(compile(pad_to_four, backend="eager", dynamic=True)(torch.ones(10, device=device)))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
