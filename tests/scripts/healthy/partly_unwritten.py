import torch


@torch.compile
def pad(x):
    out = torch.empty(64, 64)
    out[:2] = x * 2
    return out, torch.empty(500, dtype=torch.int64)


litter = [torch.randn(64, 64) for _ in range(8)]
del litter
pad(torch.randn(2, 64))
