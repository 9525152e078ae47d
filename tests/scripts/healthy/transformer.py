import torch
from torch import nn


class Tiny(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(50, 16)
        self.layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0.0, batch_first=True)

    def forward(self, tokens):
        return self.layer(self.embed(tokens)) @ self.embed.weight.T


model = Tiny()
model.compile()
tokens = torch.randint(50, (2, 8))
nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten()).backward()
