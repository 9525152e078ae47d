"""`frexp` of a subnormal float32 gives a wrong mantissa and a meaningless exponent.

https://github.com/pytorch/pytorch/issues/195007

Triton's libdevice flushes subnormal inputs to zero.
"""

import torch


def run(compile, device="cuda", *, dtype=torch.float32):
    x = torch.tensor([2.0**-130], device=device, dtype=dtype)
    mantissa, exponent = compile(lambda x: x.frexp())(x)
    return {"mantissa": mantissa, "exponent": exponent}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
