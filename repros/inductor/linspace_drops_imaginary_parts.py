"""`linspace` between two complex tensors loses the imaginary parts.

The decomposition casts each end that is a tensor to a real dtype.
"""

import torch


def run(compile, *, tensors=True):
    start, end = (torch.tensor(1j), torch.tensor(3j)) if tensors else (1j, 3j)
    return compile(lambda: torch.linspace(start, end, 3, dtype=torch.complex64))().imag


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
