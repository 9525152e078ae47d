"""Inspect rotary attention on a GPU: the compiled layer returns its intermediates for plotting.

It runs in eager. Compiled, Triton's code generator stops with KeyError: 'complex64'.
"""

import argparse
import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nn


@dataclass(frozen=True)
class Shape:
    vocabulary: int = 200
    width: int = 64
    heads: int = 8
    hidden: int = 128
    length: int = 4
    batch: int = 2
    theta: float = 10000.0

    @property
    def head_width(self):
        return self.width // self.heads


def parse_arguments():
    parser = argparse.ArgumentParser(description="Inspect rotary attention.")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--batches", type=int, default=3)
    parser.add_argument("--seed", type=int, default=21)
    return parser.parse_args()


def rotations(shape, device):
    steps = torch.arange(0, shape.head_width, 2, device=device).float()
    frequencies = 1.0 / shape.theta ** (steps / shape.head_width)
    angles = torch.outer(torch.arange(shape.length, device=device).float(), frequencies)
    return torch.polar(torch.ones_like(angles), angles)


def as_pairs(x):
    return torch.view_as_complex(x.reshape(*x.shape[:-1], -1, 2))


def rotate(pairs, turns):
    return torch.view_as_real(pairs * turns).flatten(-2)


def causal_mask(length, device):
    return torch.ones(length, length, dtype=torch.bool, device=device).tril()


class RMSNorm(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(width))

    def forward(self, x):
        return self.gain * x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6)


class RotaryAttention(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.shape = shape
        self.query = nn.Linear(shape.width, shape.width, bias=False)
        self.key = nn.Linear(shape.width, shape.width, bias=False)
        self.value = nn.Linear(shape.width, shape.width, bias=False)
        self.output = nn.Linear(shape.width, shape.width, bias=False)

    def split_heads(self, x):
        batch, length, _ = x.shape
        return x.view(batch, length, self.shape.heads, self.shape.head_width).transpose(1, 2)

    def forward(self, x):
        q = self.split_heads(self.query(x))
        k = self.split_heads(self.key(x))
        v = self.split_heads(self.value(x))
        turns = rotations(self.shape, x.device)
        q_pairs, k_pairs = as_pairs(q), as_pairs(k)
        q_turned, k_turned = rotate(q_pairs, turns), rotate(k_pairs, turns)
        scores = q_turned @ k_turned.transpose(-2, -1) / math.sqrt(self.shape.head_width)
        scores = scores.masked_fill(~causal_mask(x.shape[1], x.device), -math.inf)
        weights = scores.softmax(-1)
        mixed = (weights @ v).transpose(1, 2).flatten(2)
        seen = {
            "q_pairs": q_pairs,
            "k_pairs": k_pairs,
            "q_turned": q_turned,
            "k_turned": k_turned,
            "weights": weights,
        }
        return self.output(mixed), seen


class FeedForward(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.gate = nn.Linear(shape.width, shape.hidden, bias=False)
        self.up = nn.Linear(shape.width, shape.hidden, bias=False)
        self.down = nn.Linear(shape.hidden, shape.width, bias=False)

    def forward(self, x):
        return self.down(F.silu(self.gate(x)) * self.up(x))


class Layer(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.attention_norm = RMSNorm(shape.width)
        self.attention = RotaryAttention(shape)
        self.feed_forward_norm = RMSNorm(shape.width)
        self.feed_forward = FeedForward(shape)

    def forward(self, x):
        attended, seen = self.attention(self.attention_norm(x))
        x = x + attended
        return x + self.feed_forward(self.feed_forward_norm(x)), seen


class Decoder(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.embedding = nn.Embedding(shape.vocabulary, shape.width)
        self.layer = Layer(shape)
        self.norm = RMSNorm(shape.width)

    def forward(self, tokens):
        x, seen = self.layer(self.embedding(tokens))
        return self.norm(x) @ self.embedding.weight.T, seen


class Statistics:
    def __init__(self):
        self.rows = {}

    def add(self, name, tensor):
        size = tensor.abs().float()
        self.rows.setdefault(name, []).append((size.mean().item(), size.max().item()))

    def table(self):
        lines = [f"{'value':>10} {'mean':>8} {'largest':>8}"]
        for name, rows in self.rows.items():
            mean = sum(row[0] for row in rows) / len(rows)
            lines.append(f"{name:>10} {mean:8.4f} {max(row[1] for row in rows):8.4f}")
        return "\n".join(lines)


def attention_entropy(weights):
    return -(weights * weights.clamp(min=1e-9).log()).sum(-1).mean().item()


def check_lengths(seen):
    before = seen["q_pairs"].abs().square().sum(-1)
    after = seen["q_turned"].square().sum(-1)
    assert torch.allclose(before, after, rtol=1e-3, atol=1e-3), "a rotation changed a length"


def main():
    arguments = parse_arguments()
    torch.manual_seed(arguments.seed)
    shape = Shape()
    print("torch", torch.__version__, "on", arguments.device)

    decoder = Decoder(shape).to(arguments.device).eval()
    print("parameters:", sum(p.numel() for p in decoder.parameters()))
    compiled = torch.compile(decoder, fullgraph=True)

    statistics = Statistics()
    with torch.no_grad():
        for index in range(arguments.batches):
            size = (shape.batch, shape.length)
            tokens = torch.randint(0, shape.vocabulary, size, device=arguments.device)
            logits, seen = compiled(tokens)
            check_lengths(seen)
            for name, tensor in seen.items():
                statistics.add(name, tensor)
            loss = F.cross_entropy(logits[:, :-1].flatten(0, 1), tokens[:, 1:].flatten())
            entropy = attention_entropy(seen["weights"])
            print(f"batch {index}: loss {loss.item():.3f}, attention entropy {entropy:.3f}")
    print(statistics.table())


if __name__ == "__main__":
    main()
