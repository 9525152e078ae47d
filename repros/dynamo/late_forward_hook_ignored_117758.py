"""A forward hook that is added to a submodule after the first compiled call never runs.

https://github.com/pytorch/pytorch/issues/117758

Dynamo does not guard a module's empty dicts of hooks.
"""

import torch


def run(compile, device="cpu", *, warm_up=True):
    layers, x = torch.nn.Sequential(torch.nn.ReLU()), torch.ones(1, device=device)
    model = compile(layers, backend="eager")
    if warm_up:
        model(x)
    layers[0].register_forward_hook(lambda module, inputs, output: -output)
    return model(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
