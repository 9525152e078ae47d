"""A cast from an integer type to float8 does not compile.

https://github.com/pytorch/pytorch/issues/151018

Inductor emits the cast directly, and Triton has none such.
"""

import torch


def run(compile, device="cuda", *, dtype=torch.int32):
    x = torch.arange(8, device=device, dtype=dtype)
    return compile(lambda x: x.to(torch.float8_e5m2))(x).float()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
