"""A packaged model returns a tensor where the module returns an int.

https://github.com/pytorch/pytorch/issues/139797

The generated code can hand back tensors alone, and wraps the number in one.
"""

import torch


class Step(torch.nn.Module):
    def forward(self, x, count):
        return x + 1, count


def run(export, device="cpu", *, as_tensor=False):
    inputs = torch.ones(2, device=device), torch.tensor(3, device=device) if as_tensor else 3
    package = torch._inductor.aoti_compile_and_package(export(Step(), inputs))
    return torch._inductor.aoti_load_package(package)(*inputs)[1]


if __name__ == "__main__":
    assert isinstance(run(torch.export.export), int)
