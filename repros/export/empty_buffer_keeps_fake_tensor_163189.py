"""Export leaves a fake tensor in a buffer that was None and that `forward` fills.

https://github.com/pytorch/pytorch/issues/163189

Such a buffer is not among those that export swaps out and puts back.
"""

import torch


class Cached(torch.nn.Module):
    def __init__(self, table):
        super().__init__()
        self.register_buffer("table", table)

    def forward(self, x):
        if self.table is None:
            self.table = torch.ones(2)
        return x + self.table


def run(export, *, lazy=True):
    model, x = Cached(None if lazy else torch.ones(2)), torch.ones(2)
    export(model, (x,)).module()(x)
    return type(model.table).__name__ == "FakeTensor"


if __name__ == "__main__":
    assert not run(torch.export.export)
