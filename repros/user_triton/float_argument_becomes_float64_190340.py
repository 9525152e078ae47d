"""A Triton kernel's float argument is float64 when compiled, which breaks a float32 accumulator.

https://github.com/pytorch/pytorch/pull/190340

Triton passes a Python float as float32, and Inductor as float64.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def scaled_sum(x, out, scale):
    total = 0.0
    for i in range(4):
        total += tl.load(x + i) * scale
    tl.store(out, total)


def run(compile, device="cuda", *, scale=2.0):
    x, out = torch.ones(4, device=device), torch.zeros(1, device=device)
    compile(lambda x, out: scaled_sum[(1,)](x, out, scale), fullgraph=True)(x, out)
    return out


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
