"""`_foreach_pow_` of integer tensors crashes Inductor's scheduler on a GPU.

A power of integers falls back to eager's kernel, which cannot join the one kernel of a `foreach`.
"""

import torch


def run(compile, device="cuda", *, dtype=torch.int8):
    bases = torch.arange(4, dtype=dtype, device=device)
    compile(lambda x, y: torch._foreach_pow_([x], [y]))(bases, bases.clone())
    return bases


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
