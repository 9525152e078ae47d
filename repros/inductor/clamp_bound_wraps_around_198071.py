"""clamp wraps a bound that is beyond an int8's range, and so turns 127 into 44.

https://github.com/pytorch/pytorch/issues/198071

Inductor casts the bound to the tensor's dtype before it compares.
"""

import torch


def run(compile, device="cpu", *, dtype=torch.int8):
    return compile(lambda x: x.clamp(max=300))(torch.tensor([5, 127], dtype=dtype, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
