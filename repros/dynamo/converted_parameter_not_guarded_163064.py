"""A compiled module keeps its old graph after `.to()` has converted its parameters in place.

https://github.com/pytorch/pytorch/issues/163064

The guards skip a module whose dicts are unchanged. The report moves the module to a GPU.
"""

import torch


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)

    def forward(self, x):
        return x.to(self.layer.weight.dtype) + 1


def run(compile, device="cpu", *, in_place=True):
    model, x = Model().to(device), torch.ones(1, device=device)
    step = compile(model, backend="eager")
    for _ in range(3):
        step(x)
    if in_place:
        model.double()
    else:
        model.layer.weight = torch.nn.Parameter(model.layer.weight.double())
    return step(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
