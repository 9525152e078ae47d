"""An exported program refuses a positional dict whose keys come in another order.

https://github.com/pytorch/pytorch/pull/162618
"""

import torch


class Difference(torch.nn.Module):
    def forward(self, batch):
        return batch["a"] - batch["b"]


def run(export, *, reorder=True):
    batch = {"a": torch.ones(2), "b": torch.zeros(2)}
    program = export(Difference(), (batch,)).module()
    return program(dict(reversed(batch.items())) if reorder else batch)


if __name__ == "__main__":
    run(torch.export.export)
