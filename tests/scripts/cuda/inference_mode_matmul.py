"""181512 as a report would have it: the exception is caught and printed."""

import traceback

import torch
from torch import nn


class Projection(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(8, 8))

    def forward(self, x):
        with torch.inference_mode():
            return torch.matmul(x, self.weight)


model = Projection().cuda().eval()
x = torch.randn(2, 4, 8, device="cuda")
print("eager:", model(x).shape)
try:
    print("compiled:", torch.compile(model)(x).shape)
except Exception:
    traceback.print_exc()
