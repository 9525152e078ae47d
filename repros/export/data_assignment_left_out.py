"""An exported module ignores an assignment to its input's `.data`, and uses the old value."""

import torch


class Replace(torch.nn.Module):
    def __init__(self, copy):
        super().__init__()
        self.copy = copy

    def forward(self, x, new):
        if self.copy:
            x.copy_(new)
        else:
            x.data = new
        return x + 1


def run(export, device="cpu", *, copy=False):
    def inputs():
        return torch.zeros(2, device=device), torch.ones(2, device=device)

    return export(Replace(copy), inputs()).module()(*inputs())


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.export.export), torch.full((2,), 2.0))
