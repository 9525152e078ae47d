"""Strict export fails if a model calls a submodule and also writes to its buffer.

https://github.com/pytorch/pytorch/issues/156167
"""

import torch


class Reset(torch.nn.Module):
    def __init__(self, calls):
        super().__init__()
        self.calls, self.norm = calls, torch.nn.BatchNorm1d(2).eval()

    def forward(self, x):
        y = self.norm(x) if self.calls else x + 1
        self.norm.running_mean.zero_()
        return y


def run(export, *, calls=True):
    x = torch.ones(2, 2)
    return export(Reset(calls), (x,), strict=True).module()(x)


if __name__ == "__main__":
    run(torch.export.export)
