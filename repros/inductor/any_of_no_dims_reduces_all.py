"""`any(dim=[])` reduces every dimension, where eager reduces none.

Inductor's lowering reads an empty list as `sum` does, for which it means all of them.
"""

import torch


def run(compile, device="cpu", *, dims=()):
    return compile(lambda x: x.any(dim=dims))(torch.tensor([0.0, 1.0], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
