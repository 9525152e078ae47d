"""The result of padding by nothing picks up a later write to its input.

https://github.com/pytorch/pytorch/issues/177631
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, index=0):
    def sort_snapshot(x):
        snapshot = F.pad(x, (0, 0))
        x[index] = 1
        return snapshot.sort().values

    return compile(sort_snapshot)(torch.zeros(2, 2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
