"""An exported program that has a sparse buffer cannot be saved.

The archive is written from each tensor's storage, and a sparse tensor has none.
"""

import io

import torch


class Propagate(torch.nn.Module):
    def __init__(self, adjacency):
        super().__init__()
        self.register_buffer("adjacency", adjacency)

    def forward(self, x):
        return torch.sparse.mm(self.adjacency, x)


def run(export, device="cpu", *, sparse=True):
    adjacency, x = torch.eye(2, device=device), torch.ones(2, 1, device=device)
    program = export(Propagate(adjacency.to_sparse() if sparse else adjacency), (x,))
    if isinstance(program, torch.export.ExportedProgram):
        torch.export.save(program, io.BytesIO())
    return program.module()(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.export.export), torch.ones(2, 1))
