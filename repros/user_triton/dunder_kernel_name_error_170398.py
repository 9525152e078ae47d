"""A Triton kernel whose name starts with two underscores gives a NameError in generated code.

https://github.com/pytorch/pytorch/issues/170398

Inductor writes the launch inside a class, where Python mangles such a name.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def __fill(out):
    tl.store(out, 1.0)


@triton.jit
def _fill(out):
    tl.store(out, 1.0)


def run(compile, device="cuda", *, underscores=2):
    kernel = __fill if underscores == 2 else _fill
    out = torch.zeros(1, device=device)
    compile(lambda out: kernel[(1,)](out), fullgraph=True)(out)
    return out


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
