"""Few and discrete, so two runs often agree by chance. One function even seeds itself."""

import random

import torch


@torch.compile
def flip(x):
    return torch.rand(()) < 0.5, torch.randint(3, ()), x + random.random()


@torch.compile
def seeded(x):
    torch.manual_seed(3)
    return x + torch.randn_like(x)


for _ in range(4):
    flip(torch.randn(2))
seeded(torch.zeros(4))
