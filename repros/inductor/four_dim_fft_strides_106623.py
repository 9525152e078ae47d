"""`fftn` over four dimensions fails an assertion on strides.

https://github.com/pytorch/pytorch/issues/106623

cuFFT takes three dimensions at a time, which the meta kernel's strides do not follow.
"""

import torch


def run(compile, device="cuda", *, dims=(1, 2, 3, 4)):
    x = torch.ones(2, 2, 2, 2, 2, device=device, dtype=torch.complex64)
    return compile(lambda x: torch.fft.fftn(x, dim=dims))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
