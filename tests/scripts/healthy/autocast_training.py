import torch
from torch import nn

model = nn.Sequential(nn.Linear(32, 32), nn.GELU(), nn.Linear(32, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)


@torch.compile
def loss_of(x):
    with torch.autocast("cpu", dtype=torch.bfloat16):
        return (model(x).float() - x[:, :1]).square().mean()


for _ in range(10):
    optimizer.zero_grad()
    loss_of(torch.randn(64, 32)).backward()
    optimizer.step()
