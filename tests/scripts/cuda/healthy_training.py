"""Nothing is wrong here: a convolution, dropout and an optimizer under bfloat16 autocast."""

import torch
from torch import nn

model = nn.Sequential(
    nn.Conv2d(3, 16, 3, padding=1),
    nn.BatchNorm2d(16),
    nn.ReLU(),
    nn.Dropout(0.2),
    nn.Flatten(),
    nn.Linear(16 * 8 * 8, 10),
).cuda()
compiled = torch.compile(model)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

for step in range(4):
    images, labels = torch.randn(32, 3, 8, 8, device="cuda"), torch.randint(10, (32,)).cuda()
    with torch.autocast("cuda", torch.bfloat16):
        loss = nn.functional.cross_entropy(compiled(images), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(step, loss.item())
