"""Calling platform.machine() crashes the trace.

https://github.com/pytorch/pytorch/issues/186408
"""

import platform

import torch


def run(compile, device="cpu", *, inside=True):
    machine = platform.machine()

    def step(x):
        return x + len(platform.machine() if inside else machine)

    return compile(step, backend="eager", fullgraph=True)(torch.zeros(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
