"""A packaged model cannot subtract complex tensors.

https://github.com/pytorch/pytorch/issues/189189

The wrapper passes `alpha` to the proxy executor, which expects no such argument since the default
was left out when the call was serialized.
"""

import torch


class Subtract(torch.nn.Module):
    def __init__(self, alpha):
        super().__init__()
        self.alpha = alpha

    def forward(self, x, y):
        return torch.sub(x, y, alpha=self.alpha)


def run(export, device="cpu", *, alpha=1):
    inputs = torch.tensor([3j], device=device), torch.tensor([1j], device=device)
    package = torch._inductor.aoti_compile_and_package(export(Subtract(alpha), inputs))
    return torch._inductor.aoti_load_package(package)(*inputs)


if __name__ == "__main__":
    assert run(torch.export.export) == 2j
