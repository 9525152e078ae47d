"""Serve one classifier to several tenants, each with a calibration of its own.

A tenant's calibration is swapped in without registering it, so that checkpoints stay the same for
all. Compiled, every tenant gets the first one's answers. Nothing raises.
"""

import collections
import json
import logging

import torch
import torch.nn.functional as F
from torch import nn

logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
log = logging.getLogger("serving")

CONFIG = json.loads(
    """{
    "vocabulary": 120, "width": 32, "layers": 2, "classes": 6, "length": 10, "batch": 4,
    "tenants": {"default": 1.0, "cautious": 4.0, "bold": 0.25}
}"""
)
SENTENCES = [
    "the parcel never arrived",
    "please cancel my order",
    "how do I reset the password",
    "thanks for the quick answer",
    "the invoice has the wrong address",
    "is the blue one back in stock",
    "I was charged twice",
    "the app closes when I log in",
]


class Tokenizer:
    def __init__(self, sentences, size):
        counts = collections.Counter(word for line in sentences for word in line.lower().split())
        self.words = {word: n + 2 for n, (word, _) in enumerate(counts.most_common(size - 2))}

    def encode(self, sentence, length):
        numbers = [self.words.get(word, 1) for word in sentence.lower().split()][:length]
        return numbers + [0] * (length - len(numbers))

    def batch(self, sentences, length):
        return torch.tensor([self.encode(sentence, length) for sentence in sentences])


class RMSNorm(nn.Module):
    def __init__(self, width, eps=1e-6):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.eps = eps

    def forward(self, x):
        scale = torch.rsqrt(x.square().mean(-1, keepdim=True) + self.eps)
        return x * scale * self.weight


class Mixer(nn.Module):
    def __init__(self, width, length):
        super().__init__()
        self.token_norm = RMSNorm(width)
        self.tokens = nn.Linear(length, length)
        self.channel_norm = RMSNorm(width)
        self.gate = nn.Linear(width, 2 * width)
        self.up = nn.Linear(width, 2 * width)
        self.down = nn.Linear(2 * width, width)

    def forward(self, x):
        x = x + self.tokens(self.token_norm(x).transpose(1, 2)).transpose(1, 2)
        h = self.channel_norm(x)
        return x + self.down(F.silu(self.gate(h)) * self.up(h))


class Temperature(nn.Module):
    def __init__(self, value):
        super().__init__()
        if value <= 0:
            raise ValueError(f"a temperature must be positive, not {value}")
        self.value = value

    def forward(self, logits):
        return logits / self.value

    def extra_repr(self):
        return f"value={self.value}"


def masked_mean(x, mask):
    weights = mask.unsqueeze(-1).to(x.dtype)
    return (x * weights).sum(1) / weights.sum(1).clamp(min=1)


class Classifier(nn.Module):
    def __init__(self, config):
        super().__init__()
        width = config["width"]
        self.embedding = nn.Embedding(config["vocabulary"], width, padding_idx=0)
        self.layers = nn.ModuleList(Mixer(width, config["length"]) for _ in range(config["layers"]))
        self.norm = RMSNorm(width)
        self.dropout = nn.Dropout(0.1)
        self.head = nn.Linear(width, config["classes"])
        self.calibration = Temperature(1.0)
        self.apply(self.initialise)

    @staticmethod
    def initialise(module):
        if isinstance(module, nn.Linear):
            nn.init.xavier_uniform_(module.weight)
            nn.init.zeros_(module.bias)

    def forward(self, tokens):
        x = self.embedding(tokens)
        for layer in self.layers:
            x = layer(x)
        pooled = masked_mean(self.norm(x), tokens != 0)
        logits = self.head(self.dropout(pooled))
        return F.softmax(self.calibration(logits), dim=-1)


class Metrics:
    def __init__(self):
        self.confidence = collections.defaultdict(list)
        self.requests = 0

    def record(self, tenant, probabilities):
        self.requests += len(probabilities)
        self.confidence[tenant] += probabilities.max(-1).values.tolist()

    def summary(self):
        return {name: round(sum(seen) / len(seen), 3) for name, seen in self.confidence.items()}


class Server:
    def __init__(self, model, tokenizer, config):
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.length = config["length"]
        self.calibrations = {name: Temperature(t) for name, t in config["tenants"].items()}
        self.tenant = "default"
        self.metrics = Metrics()
        self.predict = torch.compile(self.model, dynamic=False)

    def switch(self, tenant):
        if tenant not in self.calibrations:
            raise KeyError(f"no tenant is called {tenant}")
        if tenant != self.tenant:
            self.model.__dict__["calibration"] = self.calibrations[tenant]
            self.tenant = tenant
            log.info("now serving %s", tenant)

    @torch.no_grad()
    def answer(self, tenant, sentences):
        self.switch(tenant)
        probabilities = self.predict(self.tokenizer.batch(sentences, self.length))
        self.metrics.record(tenant, probabilities)
        return probabilities.argmax(-1).tolist()


def batches(items, size):
    for start in range(0, len(items), size):
        yield items[start : start + size]


def checkpoint_keys(model):
    return sorted(model.state_dict())


def main():
    torch.manual_seed(5)
    tokenizer = Tokenizer(SENTENCES, CONFIG["vocabulary"])
    model = Classifier(CONFIG)
    log.info("%d parameters", sum(p.numel() for p in model.parameters()))
    keys = checkpoint_keys(model)

    server = Server(model, tokenizer, CONFIG)
    for tenant in CONFIG["tenants"]:
        for sentences in batches(SENTENCES, CONFIG["batch"]):
            labels = server.answer(tenant, sentences)
            log.info("%s: %s", tenant, labels)

    assert checkpoint_keys(model) == keys, "a tenant leaked into the checkpoint"
    print("requests:", server.metrics.requests)
    print("mean confidence, which should differ by tenant:", server.metrics.summary())


if __name__ == "__main__":
    main()
