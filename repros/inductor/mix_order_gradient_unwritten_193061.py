"""The gradient of a table that modulates two layer norms holds uninitialised memory.

https://github.com/pytorch/pytorch/issues/193061

It takes a mix-order reduction, and a table that is split with `chunk`.
"""

import torch
from torch.nn.functional import layer_norm


def run(compile, device="cuda", *, unbind=False):
    def modulate(x, table):
        shift1, scale1, shift2, scale2 = table.unbind(1) if unbind else table.chunk(4, 1)
        x = layer_norm(x, [1024]) * (1 + scale1) + shift1
        return layer_norm(x, [1024]) * (1 + scale2) + shift2

    torch.manual_seed(0)
    x = torch.randn(1, 16384, 1024, device=device, requires_grad=True)
    table = torch.rand(1, 4, 1024, device=device, requires_grad=True)
    compile(modulate)(x, table).backward(torch.randn_like(x))
    return table.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=1e-3, atol=0.05)
