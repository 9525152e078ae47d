"""Trains under torchrun with DDP: over NCCL with a GPU for each rank, or else over gloo."""

import os

import torch
from torch import distributed, nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(16, 64), nn.Linear(64, 16)

    def forward(self, x):
        return self.down(self.up(x).tanh())


on_gpu = torch.cuda.is_available()
device = torch.device("cuda", int(os.environ["LOCAL_RANK"])) if on_gpu else torch.device("cpu")
if on_gpu:
    torch.cuda.set_device(device)
distributed.init_process_group("nccl" if on_gpu else "gloo")
net = nn.parallel.DistributedDataParallel(Net().to(device))
fast, optimizer = torch.compile(net), torch.optim.SGD(net.parameters(), lr=0.1)
for _ in range(3):
    fast(torch.randn(8, 16, device=device)).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
distributed.destroy_process_group()
