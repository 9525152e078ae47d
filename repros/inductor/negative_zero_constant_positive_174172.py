"""`copysign` with the scalar -0.0 makes its result positive.

https://github.com/pytorch/pytorch/issues/174172

Triton takes any constant that equals zero for 0.0.
"""

import torch


def run(compile, device="cuda", *, sign=-0.0):
    return compile(lambda x: x.copysign(sign))(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
