"""`celu` of a negative subnormal is 0.

https://github.com/pytorch/pytorch/issues/185480

Triton's `expm1` flushes a subnormal result to zero.
"""

import torch


def run(compile, device="cuda", *, value=-1e-39):
    x = torch.tensor([value], device=device, dtype=torch.bfloat16)
    return compile(lambda x: torch.nn.functional.celu(x))(x) < 0


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
