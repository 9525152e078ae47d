"""The function that torch.func.vjp returns gives zero gradients once it is compiled.

https://github.com/pytorch/pytorch/issues/172386
"""

import torch


def run(compile, device="cpu", *, whole=False):
    x = torch.tensor([3.0], device=device)

    def vjp(cotangent):
        return torch.func.vjp(torch.square, x)[1](cotangent)

    pullback = vjp if whole else torch.func.vjp(torch.square, x)[1]
    return compile(pullback, backend="aot_eager")(torch.ones_like(x))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
