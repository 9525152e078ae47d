"""`rfftn` of integers over a dimension of size 1 fails to compile on a GPU.

The meta function gives its result strides that do not fit its storage.
"""

import torch


def run(compile, device="cuda", *, rows=1, dtype=torch.int32):
    x = torch.ones(3, rows, 7, dtype=dtype, device=device)
    return compile(lambda x: torch.fft.rfftn(x))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
