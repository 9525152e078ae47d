import torch

model = torch.nn.Sequential(torch.nn.Linear(16, 16), torch.nn.Dropout(0.5))
model.compile()
noisy = torch.compile(lambda x: model(x).sum())
for _ in range(3):
    noisy(torch.randn(4, 16)).backward()
