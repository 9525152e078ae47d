"""185372 as a report would have it. One output is a `torch.empty` that is only partly written."""

import torch


@torch.compile
def step(host, device):
    activations = torch.tanh(host) * 2
    rows = int((activations > 0).any(1).sum().item())
    padded = torch.empty(16, 32, device="cuda")
    padded[:rows] = device[:rows].sin()
    return activations, padded, device.cos()


for _ in range(20):
    host = torch.rand(8, 32, requires_grad=True)
    device = torch.randn(8, 32, device="cuda", requires_grad=True)
    loss = sum(output.sum() for output in step(host, device))
    loss.backward()
print("done")
