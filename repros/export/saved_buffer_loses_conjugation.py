"""A buffer that is a lazy conjugate is no longer conjugated after its program is saved and loaded.

The archive holds the storage's raw bytes, without the conjugate bit.
"""

import io

import torch


class Rotate(torch.nn.Module):
    def __init__(self, phase):
        super().__init__()
        self.register_buffer("phase", phase)

    def forward(self, x):
        return (x * self.phase).imag


def run(export, device="cpu", *, lazy=True):
    phase, x = torch.tensor(1j, device=device).conj(), torch.ones((), device=device)
    program = export(Rotate(phase if lazy else phase.resolve_conj()), (x,))
    if isinstance(program, torch.export.ExportedProgram):
        archive = io.BytesIO()
        torch.export.save(program, archive)
        archive.seek(0)
        program = torch.export.load(archive)
    return program.module()(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.export.export), torch.tensor(-1.0))
