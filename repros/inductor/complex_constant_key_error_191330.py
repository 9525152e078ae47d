"""Adding a complex constant to a real tensor raises `KeyError: 'complex64'`.

https://github.com/pytorch/pytorch/issues/191330

Inductor generates a kernel over the constant, and Triton has no complex type.
"""

import torch


def run(compile, device="cuda", *, made_outside=False):
    def constant():
        return torch.tensor([1j, 2j, 3j], device=device)

    def shift(x):
        return x + (outside if made_outside else constant())

    outside = constant()
    return compile(shift)(torch.ones(2, 3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
