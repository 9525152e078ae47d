"""176486 as a report would have it: a decorated method, on a module with a stream and events."""

import torch
from torch import nn


class TwoBranches(nn.Module):
    def __init__(self):
        super().__init__()
        self.stream = torch.cuda.Stream()
        self.fork = torch.cuda.Event()
        self.join = torch.cuda.Event()

    @torch.compile
    def forward(self, left, right):
        self.fork.record()
        left = torch.relu(left * 2 + 1)
        with torch.cuda.stream(self.stream):
            self.fork.wait()
            right = torch.relu(right * 2 + 1)
            self.join.record()
        self.join.wait()
        return left, right


model = TwoBranches()
for step in range(3):
    left = torch.randn(2048, 2048, device="cuda")
    torch.cuda._sleep(10_000_000)
    right = torch.randn(2048, 2048, device="cuda")
    outputs = model(left, right)
    torch.cuda.synchronize()
    print(step, [output.mean().item() for output in outputs])
