"""A Triton kernel given one tensor as two arguments does not see its own write.

https://github.com/pytorch/pytorch/issues/196657

Functionalization clones each mutated argument by itself.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def set_then_add(first, second):
    tl.store(first, 1.0)
    tl.store(second, tl.load(second) + 2)


def run(compile, device="cuda", *, same=True):
    def launch(x, y):
        set_then_add[(1,)](x, x if same else y, num_warps=1)

    x, y = (torch.zeros(1, device=device) for _ in "xy")
    compile(launch, backend="aot_eager", fullgraph=True)(x, y)
    return x


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
