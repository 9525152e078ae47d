"""An exported module that replaces a buffer and returns the old one returns the new value.

The assignment becomes a copy into the buffer, which the result still shares.
"""

import torch


class Delay(torch.nn.Module):
    def __init__(self, clone):
        super().__init__()
        self.clone = clone
        self.register_buffer("last", torch.zeros(()))

    def forward(self, x):
        previous = self.last.clone() if self.clone else self.last
        self.last = x * 2
        return previous


def run(export, device="cpu", *, clone=False):
    x = torch.ones((), device=device)
    return export(Delay(clone).to(device), (x,)).module()(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.export.export), torch.zeros(()))
