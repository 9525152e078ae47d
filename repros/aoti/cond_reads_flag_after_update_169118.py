"""cond sees the value that a buffer is given only after it.

https://github.com/pytorch/pytorch/issues/169118

The small buffer is inlined as a constant, with no regard to its mutation.
"""

import torch


class WarmUp(torch.nn.Module):
    def __init__(self, update):
        super().__init__()
        self.update = update
        self.register_buffer("is_warm", torch.tensor([False]))

    def forward(self, x):
        result = torch.cond(self.is_warm, lambda x: x + 1, lambda x: x - 1, (x,))
        if self.update:
            self.is_warm.fill_(True)
        return result


def run(export, device="cpu", *, update=True):
    x = torch.zeros(1, device=device)
    package = torch._inductor.aoti_compile_and_package(export(WarmUp(update).to(device), (x,)))
    return torch._inductor.aoti_load_package(package)(x)


if __name__ == "__main__":
    assert run(torch.export.export) == -1
