"""A backward pre-hook that is added to a module after its first compiled call never runs.

https://github.com/pytorch/pytorch/issues/117265

Dynamo does not guard a module's empty dicts of hooks.
"""

import torch


def run(compile, device="cpu", *, warm_up=True):
    layer, x = torch.nn.ReLU(), torch.ones(1, device=device, requires_grad=True)
    model = compile(lambda x: layer(x * 2), backend="eager")
    if warm_up:
        model(x)
    layer.register_full_backward_pre_hook(lambda module, grads: (-grads[0],))
    return torch.autograd.grad(model(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
