"""Compiling a 30th-order torch.diff does not finish.

https://github.com/pytorch/pytorch/issues/147075
"""

import faulthandler

import torch


def run(compile, device="cpu", *, order=30):
    return compile(lambda: torch.ones(64, device=device).diff(n=order))()


if __name__ == "__main__":
    run(
        torch.compile, order=1
    )  # the toolchain's one-off set-up must not count against the deadline
    faulthandler.dump_traceback_later(40, exit=True)
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
