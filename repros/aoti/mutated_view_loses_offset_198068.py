"""With dynamic shapes, a custom op that mutates a view writes at the start of its base.

https://github.com/pytorch/pytorch/issues/198068

aten.sym_storage_offset has no lowering, and the view's offset is lost.
"""

import torch


@torch.library.custom_op("repro::write", mutates_args=("out",))
def write(x: torch.Tensor, out: torch.Tensor) -> None:
    out.copy_(x)


class LastRow(torch.nn.Module):
    def forward(self, x):
        rows = x.new_zeros(3, x.shape[0])
        write(x, rows[2])
        return rows


def run(export, device="cpu", *, dynamic=True):
    x = torch.ones(3, device=device)
    shapes = [{0: torch.export.Dim("size")}] if dynamic else None
    program = export(LastRow(), (x,), dynamic_shapes=shapes)
    return torch._inductor.aoti_load_package(torch._inductor.aoti_compile_and_package(program))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.export.export), LastRow()(torch.ones(3)))
