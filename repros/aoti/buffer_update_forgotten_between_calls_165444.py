"""A packaged model does not keep the update of a one-element buffer from call to call.

https://github.com/pytorch/pytorch/issues/165444

The buffer is folded into a constant, although the graph mutates it.
"""

import torch


class Counter(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.register_buffer("count", torch.arange(size) + 1.0)

    def forward(self, x):
        return x + self.count.add_(1)


def run(export, device="cpu", *, size=1):
    x = torch.zeros(size, device=device)
    package = torch._inductor.aoti_compile_and_package(export(Counter(size).to(device), (x,)))
    counter = torch._inductor.aoti_load_package(package)
    counter(x)
    return counter(x)


if __name__ == "__main__":
    assert run(torch.export.export) == 3
