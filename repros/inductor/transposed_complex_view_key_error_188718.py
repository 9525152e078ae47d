"""`view_as_complex` of a transposed input raises `KeyError: 'complex64'`.

https://github.com/pytorch/pytorch/issues/188718

Inductor generates a kernel over the complex result, and Triton has no complex type.
"""

import torch


def run(compile, device="cuda", *, contiguous=False):
    pairs = torch.arange(8.0, device=device).view(2, 2, 2).transpose(0, 1)
    pairs = pairs.contiguous() if contiguous else pairs
    return compile(lambda pairs: torch.view_as_complex(pairs))(pairs)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
