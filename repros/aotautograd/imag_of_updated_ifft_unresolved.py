"""Reading `imag` of an inverse FFT fails if its result was updated in place.

Reports 171850 and 171852 have the same message from Inductor, with no update.
"""

import torch


def run(compile, device="cpu", *, inplace=True):
    def scaled(x):
        y = torch.fft.ifft(x)
        return (y.mul_(2) if inplace else y.mul(2)).imag

    return compile(scaled, backend="aot_eager")(torch.tensor([1.0, 2.0, 4.0], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
