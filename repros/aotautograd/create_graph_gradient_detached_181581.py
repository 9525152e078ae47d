"""A gradient taken with create_graph=True is detached, so a penalty on it does nothing.

https://github.com/pytorch/pytorch/issues/181581

The check that refuses a double backward looks only at saved tensors, which may all be detached.
"""

import torch


def run(compile, device="cpu", *, train_weight=False):
    x = torch.ones(1, 1, device=device, requires_grad=True)
    weight = torch.ones(1, 1, device=device, requires_grad=train_weight)
    score = compile(lambda x: (x @ weight).sin(), backend="aot_eager")(x)
    (slope,) = torch.autograd.grad(score, x, create_graph=True)
    return slope.requires_grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
