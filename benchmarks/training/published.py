"""One block of a published architecture, built from torch alone, and called ten times.

python published.py NAME
"""

import sys

import torch
from torch import nn
from torch.nn import functional

WIDTH, LENGTH, BATCH = 64, 64, 64


class Llama(nn.Module):
    def __init__(self):
        super().__init__()
        self.before, self.between = nn.RMSNorm(WIDTH), nn.RMSNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.out = nn.Linear(WIDTH, WIDTH, bias=False)
        self.up = nn.Linear(WIDTH, 8 * WIDTH, bias=False)
        self.down = nn.Linear(4 * WIDTH, WIDTH, bias=False)
        angles = torch.outer(torch.arange(LENGTH), 1e4 ** -torch.linspace(0, 1, WIDTH // 8))
        self.cos, self.sin = angles.repeat(1, 2).cos(), angles.repeat(1, 2).sin()

    def rotated(self, x):
        first, second = x.chunk(2, -1)
        return x * self.cos + torch.cat((-second, first), -1) * self.sin

    def forward(self, x):
        q, k, v = self.qkv(self.before(x)).unflatten(-1, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        q, k = self.rotated(q), self.rotated(k)
        heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(heads.transpose(1, 2).flatten(2))
        gate, up = self.up(self.between(x)).chunk(2, -1)
        return x + self.down(functional.silu(gate) * up)


class ResNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = (
            nn.Sequential(nn.Conv2d(16, 16, 3, padding=1, bias=False), nn.BatchNorm2d(16))
            for _ in range(2)
        )

    def forward(self, x):
        x = functional.max_pool2d(x, 3, 2, 1)
        return (x + self.second(self.first(x).relu())).relu().mean((2, 3))


class ConvNeXt(nn.Module):
    def __init__(self):
        super().__init__()
        self.depthwise, self.norm = nn.Conv2d(16, 16, 7, padding=3, groups=16), nn.LayerNorm(16)
        self.mlp = nn.Sequential(nn.Linear(16, 64), nn.GELU(), nn.Linear(64, 16))
        self.scale = nn.Parameter(torch.full((16,), 0.1))

    def forward(self, x):
        y = self.mlp(self.norm(self.depthwise(x).permute(0, 2, 3, 1)))
        return x + (self.scale * y).permute(0, 3, 1, 2)


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerDecoderLayer(WIDTH, 4, 4 * WIDTH, batch_first=True)

    def forward(self, x):
        return self.layer(x, x.flip(1))


class LSTM(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.head = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 256)
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True)

    def forward(self, x):
        return self.head(self.lstm(self.norm(x))[0]).log_softmax(-1)


torch.manual_seed(0)
torch.set_num_threads(1)
kind = {one.__name__: one for one in (Llama, ResNet, ConvNeXt, Transformer, LSTM)}[sys.argv[1]]
model = torch.compile(kind().eval())
batch = torch.randn((32, 16, 32, 32) if kind in (ResNet, ConvNeXt) else (BATCH, LENGTH, WIDTH))
with torch.no_grad():
    for _ in range(10):
        model(batch)
