"""`logspace` with a negative base fails to compile, and does not fall back to eager's kernel."""

import torch


def run(compile, device="cpu", *, base=-2):
    return compile(lambda: torch.logspace(0, 2, 3, base=base, device=device))()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
