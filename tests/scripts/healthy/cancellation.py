import torch


@torch.compile
def residue(x):
    return (x - x.mean()).sum(), (x * x).mean() - x.mean() ** 2


residue(torch.randn(100_000) + 1000)
