"""`torch.ones(..., pin_memory=True)` returns memory that is not pinned.

https://github.com/pytorch/pytorch/pull/174595

Constant folding writes the constructor anew, with `pin_memory=False`.
"""

import torch


def run(compile, device="cuda", *, inside=True):
    def stage(x):
        return x + 1, torch.ones(4, pin_memory=inside)

    _, staging = compile(stage)(torch.ones(4, device=device))
    return (staging if inside else staging.pin_memory()).is_pinned()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
