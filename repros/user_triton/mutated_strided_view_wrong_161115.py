"""A Triton kernel that updates a strided view of an intermediate gives wrong values.

https://github.com/pytorch/pytorch/issues/161115

The kernel is handed a compact copy of the view, but still the view's stride.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def negate_rows(x, stride):
    row = x + tl.program_id(0) * stride + tl.arange(0, 16)
    tl.store(row, -tl.load(row))


def run(compile, device="cuda", *, contiguous=False):
    def negate_left(x):
        left = (x + 1)[:, :16]
        left = left.contiguous() if contiguous else left
        negate_rows[(4,)](left, left.stride(0))
        return left

    return compile(negate_left, fullgraph=True)(torch.arange(128.0, device=device).view(4, 32))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
