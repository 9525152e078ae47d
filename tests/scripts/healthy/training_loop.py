"""The bias before a batch norm has a gradient of pure rounding error, which Adam magnifies."""

import torch
from torch import nn

model = nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, 3))
compiled = torch.compile(model)
optimizer = torch.optim.Adam(compiled.parameters(), lr=0.01)
for step in range(15):
    loss = nn.functional.cross_entropy(compiled(torch.randn(32, 8)), torch.randint(3, (32,)))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(step, loss.item())
