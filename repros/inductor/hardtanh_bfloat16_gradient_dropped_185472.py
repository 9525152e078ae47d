"""hardtanh gives no gradient to a bfloat16 value just inside its bound.

https://github.com/pytorch/pytorch/issues/185472
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, dtype=torch.bfloat16):
    # The nearest bfloat16 to 0.7, which lies below it.
    x = torch.tensor([0.69921875], dtype=dtype, device=device, requires_grad=True)
    return torch.autograd.grad(compile(lambda x: F.hardtanh(x, -0.7, 0.7))(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
