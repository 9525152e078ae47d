"""Indexing with a 0-d tensor cannot be exported.

https://github.com/pytorch/pytorch/issues/182345

The index is read as a Python int, whose value the exporter does not know.
"""

import torch


class Select(torch.nn.Module):
    def forward(self, x, index):
        return x[index]


def run(export, device="cpu", *, index=2):
    inputs = torch.arange(4.0, device=device), torch.tensor(index, device=device)
    return export(Select(), inputs).module()(*inputs)


if __name__ == "__main__":
    assert run(torch.export.export) == 2
