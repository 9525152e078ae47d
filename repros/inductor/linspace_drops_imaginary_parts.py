"""`linspace` between two complex tensors loses the imaginary parts.

The decomposition casts each end that is a tensor to a real dtype.
"""

import torch


def run(compile, device="cpu", *, tensors=True):
    def steps():
        return torch.linspace(start, end, 3, dtype=torch.complex64, device=device)

    start, end = (torch.tensor(z, device=device) if tensors else z for z in (1j, 3j))
    return compile(steps)().imag


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
