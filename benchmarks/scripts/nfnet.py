"""Two training steps of timm's smallest NFNet. On 2.11.0 with CUDA, its gradients are wrong.

python nfnet.py [BATCH [SIDE]]
"""

import sys

import timm
import torch

batch, side = [*map(int, sys.argv[1:]), *(4, 160)[len(sys.argv) - 1 :]]
torch.manual_seed(0)
model = timm.create_model("test_nfnet", num_classes=10).cuda().train()
compiled, optimizer = torch.compile(model), torch.optim.SGD(model.parameters(), lr=1e-3)
for _ in range(2):
    images = torch.randn(batch, 3, side, side, device="cuda")
    labels = torch.randint(10, (batch,), device="cuda")
    torch.nn.functional.cross_entropy(compiled(images), labels).backward()
    optimizer.step()
    optimizer.zero_grad()
