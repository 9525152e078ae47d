"""Giving `.data` of other strides to a tensor that has a gradient trips a stride assertion.

Report 191337 was the same without a gradient.
"""

import torch


def run(compile, device="cpu", *, transposed=True):
    def reset(x, replacement):
        x.data = replacement

    x = torch.zeros(2, 2, requires_grad=True, device=device)
    x = x.T if transposed else x.view(2, 2)
    compile(reset)(x, torch.ones(2, 2, device=device))
    return x.detach()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
