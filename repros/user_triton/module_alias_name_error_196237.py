"""A Triton kernel does not compile if it knows `triton.language` by another name than `tl`.

https://github.com/pytorch/pytorch/pull/196237

Inductor copies the kernel's source without the modules that it refers to.
"""

import torch
import triton
import triton.language as tl
from triton import language


@triton.jit
def by_full_name(out):
    language.store(out, 1.0)


@triton.jit
def by_tl(out):
    tl.store(out, 1.0)


def run(compile, device="cuda", *, as_tl=False):
    kernel = by_tl if as_tl else by_full_name
    out = torch.zeros(1, device=device)
    compile(lambda out: kernel[(1,)](out), fullgraph=True)(out)
    return out


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
