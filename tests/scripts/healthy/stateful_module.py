import copy
from dataclasses import dataclass

import torch


@dataclass
class Step:
    output: torch.Tensor
    position: int


class Decoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.unused = torch.nn.Parameter(torch.ones(4))
        self.gain = torch.nn.Parameter(torch.ones(4))
        self.register_buffer("cache", torch.zeros(3, 4))
        self.position = 0

    def forward(self, x):
        self.cache[self.position] = x
        self.position += 1
        return Step(self.cache.sum(0) * self.gain, self.position), self.unused * 2


reference = Decoder()
compiled = torch.compile(copy.deepcopy(reference), backend="aot_eager")
for _ in range(3):
    x = torch.randn(4)
    step, _ = compiled(x)
    torch.testing.assert_close(step.output, reference(x)[0].output)
    step.output.sum().backward()
assert compiled.position == 3
assert "_orig_mod.gain" in compiled.state_dict()
