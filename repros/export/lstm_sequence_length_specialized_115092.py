"""An LSTM cannot be exported with a dynamic sequence length.

https://github.com/pytorch/pytorch/issues/115092
"""

import torch


def run(export, device="cpu", *, dim=0):
    torch.manual_seed(0)
    lstm = torch.nn.Sequential(torch.nn.LSTM(2, 2, device=device))
    x = torch.ones(3, 4, 2, device=device)
    program = export(lstm, (x,), dynamic_shapes=({dim: torch.export.Dim("length")},))
    return program.module()(x)[0].shape


if __name__ == "__main__":
    assert run(torch.export.export) == (3, 4, 2)
