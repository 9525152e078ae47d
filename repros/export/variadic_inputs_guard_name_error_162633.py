"""The exported module of a `forward(*inputs)` with dynamic shapes fails in its own guards.

https://github.com/pytorch/pytorch/pull/162633

The guards name `inputs[0]`, while the module's signature has `inputs_0`.
"""

import torch


class Variadic(torch.nn.Module):
    def forward(self, *inputs):
        return inputs[0] + inputs[1]


class Named(torch.nn.Module):
    def forward(self, x, y):
        return x + y


def run(export, device="cpu", *, variadic=True):
    inputs = torch.ones(2, device=device), torch.ones(2, device=device)
    shapes = {0: torch.export.Dim.AUTO}, {0: torch.export.Dim.AUTO}
    model, shapes = (Variadic(), (shapes,)) if variadic else (Named(), shapes)
    return export(model, inputs, dynamic_shapes=shapes).module()(*inputs)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.export.export), torch.full((2,), 2.0))
