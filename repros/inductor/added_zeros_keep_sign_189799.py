"""Adding constant zeros leaves -0.0 negative, so its reciprocal has the wrong sign.

https://github.com/pytorch/pytorch/issues/189799
"""

import torch


def run(compile, device="cpu", *, constant=True):
    def invert(x, zeros):
        return (x + (torch.zeros_like(x) if constant else zeros)).reciprocal()

    return compile(invert)(torch.tensor([-0.0], device=device), torch.zeros(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
