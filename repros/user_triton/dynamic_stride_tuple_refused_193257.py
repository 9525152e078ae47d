"""A Triton kernel cannot be given `x.stride()` as a tuple once the strides are dynamic.

https://github.com/pytorch/pytorch/issues/193257
"""

import torch
import triton
import triton.language as tl


@triton.jit
def clear_second_row(x, STRIDES: tl.constexpr):
    tl.store(x + STRIDES[0], 0.0)


def run(compile, device="cuda", *, dynamic=True):
    x = torch.ones(2, 3, device=device)
    compile(lambda x: clear_second_row[(1,)](x, x.stride()), fullgraph=True, dynamic=dynamic)(x)
    return x


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
