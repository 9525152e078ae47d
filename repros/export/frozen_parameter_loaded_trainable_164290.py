"""A frozen parameter requires grad after its exported program has been saved and loaded.

https://github.com/pytorch/pytorch/pull/164290

One of an integer dtype cannot require grad, and so cannot be loaded at all.
"""

import io

import torch


def run(export, device="cpu", *, frozen=True):
    model = torch.nn.Linear(2, 2, device=device).requires_grad_(not frozen)
    program = export(model, (torch.ones(2, device=device),))
    if isinstance(program, torch.export.ExportedProgram):
        archive = io.BytesIO()
        torch.export.save(program, archive)
        archive.seek(0)
        program = torch.export.load(archive)
    return program.module()(torch.ones(2, device=device)).requires_grad


if __name__ == "__main__":
    assert not run(torch.export.export)
