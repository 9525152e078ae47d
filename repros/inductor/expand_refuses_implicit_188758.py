"""Inductor's lowering of expand refuses the `implicit` keyword of the operator's schema.

https://github.com/pytorch/pytorch/pull/188758
"""

import torch


def run(compile, device="cpu", *, implicit=True):
    def widen(x):
        if implicit:
            return torch.ops.aten.expand.default(x, [3, 2], implicit=True) * 2
        return torch.ops.aten.expand.default(x, [3, 2]) * 2

    return compile(widen)(torch.ones(2, device=device, requires_grad=True))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
