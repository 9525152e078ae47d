"""cumsum into an integer `out` sums first and casts after, the reverse of eager.

https://github.com/pytorch/pytorch/issues/117623
"""

import torch


def run(compile, device="cpu", *, dtype=torch.int16):
    out = torch.zeros(4, dtype=dtype, device=device)
    compile(lambda x, out: torch.cumsum(x, 0, out=out))(torch.full((4,), 1.5, device=device), out)
    return out


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
