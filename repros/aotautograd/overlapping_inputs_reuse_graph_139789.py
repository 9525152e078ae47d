"""A graph compiled for separate inputs is reused for overlapping ones, and misses a mutation.

https://github.com/pytorch/pytorch/issues/139789

No guard records that the inputs did not overlap.
"""

import torch


def run(compile, device="cpu", *, separate_first=True):
    def update(a, b):
        a.add_(1)
        return b * 2

    update, base = compile(update, backend="aot_eager"), torch.zeros(3, device=device)
    if separate_first:
        update(torch.zeros(2, device=device), torch.zeros(2, device=device))
    return update(base[:2], base[1:])


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
