"""A compiled function cannot return the result of torch.func.vjp.

https://github.com/pytorch/pytorch/issues/172026
"""

import torch


def run(compile, device="cpu", *, inside=False):
    def linearize(x):
        value, pullback = torch.func.vjp(torch.ones_like, x)
        return value, pullback(value) if inside else pullback

    x = torch.ones(2, device=device, requires_grad=True)
    value, pullback = compile(linearize, backend="aot_eager")(x)
    return value, pullback if inside else pullback(value)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
