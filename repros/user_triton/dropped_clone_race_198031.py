"""A Triton kernel that reads a clone and writes the original races with itself.

https://github.com/pytorch/pytorch/issues/198031

Inductor drops the clone, so that some blocks read what others have already written.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def reverse(source, target, size):
    index = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(target + index, tl.load(source + size - 1 - index))


def run(compile, device="cuda", *, size=2**24, clone_outside=False):
    def flip(x, copy):
        reverse[(size // 1024,)](copy if clone_outside else x.clone(), x, size)

    x = torch.arange(size, device=device, dtype=torch.int32)
    compile(flip, fullgraph=True)(x, x.clone())
    return x[::1024]


if __name__ == "__main__":
    for _ in range(20):
        torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
