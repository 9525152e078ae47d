"""A module that reads `parameter.data` cannot be exported.

https://github.com/pytorch/pytorch/issues/170673
"""

import torch


class Scale(torch.nn.Module):
    def __init__(self, detach):
        super().__init__()
        self.weight, self.detach = torch.nn.Parameter(torch.ones(2)), detach

    def forward(self, x):
        return x * (self.weight.detach() if self.detach else self.weight.data)


def run(export, device="cpu", *, detach=False):
    x = torch.ones(2, device=device)
    return export(Scale(detach).to(device), (x,)).module()(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.export.export), torch.ones(2))
