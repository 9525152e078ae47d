"""A copy into a full slice picks up a mutation of its source that comes after it.

https://github.com/pytorch/pytorch/issues/198131

remove_noop_ops drops the copy, and the destination is filled after the source has changed.
"""

import torch


def run(compile, device="cpu", *, start=0):
    def step(previous, current):
        previous[start:, :] = current[start:, :]
        current.add_(1)

    previous, current = torch.zeros(2, 3, device=device), torch.ones(2, 3, device=device)
    compile(step)(previous, current)
    return {"previous": previous, "current": current}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
