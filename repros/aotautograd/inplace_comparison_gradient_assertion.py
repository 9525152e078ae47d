"""An in-place comparison of integers with a tensor that has a gradient trips an assertion.

AOTAutograd asks autograd for a gradient through the integer tensor that was written.
"""

import torch


def run(compile, device="cpu", *, requires_grad=True):
    counts = torch.arange(3, device=device)
    limit = torch.ones(3, device=device, requires_grad=requires_grad)
    compile(lambda counts, limit: counts.gt_(limit), backend="aot_eager")(counts, limit)
    return counts


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
