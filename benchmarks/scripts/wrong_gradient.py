"""Domain-adversarial training, written with torch.func.

The critic's weights pass through a gradient reversal, so that one descent trains both sides.
Compiled, it is as if the reversal were not there.
The script checks its first gradients against an eager copy.
"""

import math
import sys

import torch
import torch.nn.functional as F
from torch.func import grad

SEED = 3
INPUTS = 12
HIDDEN = 20
FEATURES = 10
CLASSES = 4
BATCH = 16
STEPS = 6
LEARNING_RATE = 0.05
MOMENTUM = 0.9
WEIGHT_DECAY = 1e-4
DOMAIN_WEIGHT = 0.5


def make_domain(count, angle, noise):
    labels = torch.randint(0, CLASSES, (count,))
    centres = torch.eye(CLASSES, INPUTS) * 3
    points = centres[labels] + noise * torch.randn(count, INPUTS)
    rotation = torch.eye(INPUTS)
    rotation[0, 0] = rotation[1, 1] = math.cos(angle)
    rotation[0, 1] = -math.sin(angle)
    rotation[1, 0] = math.sin(angle)
    return points @ rotation, labels


class Sampler:
    def __init__(self, points, labels):
        self.points = points
        self.labels = labels
        self.position = 0

    def draw(self, count):
        if self.position + count > len(self.points):
            order = torch.randperm(len(self.points))
            self.points, self.labels = self.points[order], self.labels[order]
            self.position = 0
        chosen = slice(self.position, self.position + count)
        self.position += count
        return self.points[chosen], self.labels[chosen]


def dense(inputs, outputs):
    bound = 1 / math.sqrt(inputs)
    return {
        "weight": torch.empty(outputs, inputs).uniform_(-bound, bound),
        "bias": torch.zeros(outputs),
    }


def initial_parameters():
    return {
        "first": dense(INPUTS, HIDDEN),
        "second": dense(HIDDEN, FEATURES),
        "labels": dense(FEATURES, CLASSES),
        "critic": dense(FEATURES, HIDDEN),
        "domains": dense(HIDDEN, 1),
    }


def leaves(tree):
    for name, layer in tree.items():
        for kind, tensor in layer.items():
            yield f"{name}.{kind}", tensor


def tree_map(function, *trees):
    return {
        name: {kind: function(*(tree[name][kind] for tree in trees)) for kind in layer}
        for name, layer in trees[0].items()
    }


class ReverseGradient(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x * 1.0

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def backward(ctx, gradient):
        return -gradient


def apply_dense(layer, x):
    return F.linear(x, layer["weight"], layer["bias"])


def extract(parameters, x):
    h = F.gelu(apply_dense(parameters["first"], x))
    h = F.layer_norm(h, h.shape[-1:])
    return torch.tanh(apply_dense(parameters["second"], h))


def classify(parameters, features):
    return apply_dense(parameters["labels"], features)


def adversary(layer):
    return {kind: ReverseGradient.apply(tensor) for kind, tensor in layer.items()}


def criticise(parameters, features):
    h = F.leaky_relu(apply_dense(adversary(parameters["critic"]), features), 0.2)
    return apply_dense(adversary(parameters["domains"]), h).squeeze(-1)


def entropy(logits):
    return -(logits.softmax(-1) * logits.log_softmax(-1)).sum(-1).mean()


def objective(parameters, source, labels, target):
    source_features = extract(parameters, source)
    target_features = extract(parameters, target)
    label_loss = F.cross_entropy(classify(parameters, source_features), labels)
    both = torch.cat([source_features, target_features])
    domains = torch.cat([torch.zeros(len(source)), torch.ones(len(target))])
    domain_loss = F.binary_cross_entropy_with_logits(criticise(parameters, both), domains)
    doubt = entropy(classify(parameters, target_features))
    return label_loss - DOMAIN_WEIGHT * domain_loss + 0.01 * doubt


def clip(gradients, limit):
    norm = math.sqrt(sum(g.square().sum().item() for _, g in leaves(gradients)))
    scale = min(1.0, limit / (norm + 1e-6))
    return tree_map(lambda g: g * scale, gradients), norm


def update(parameters, gradients, velocity, rate):
    decayed = tree_map(lambda g, p: g + WEIGHT_DECAY * p, gradients, parameters)
    velocity = tree_map(lambda v, g: MOMENTUM * v + g, velocity, decayed)
    return tree_map(lambda p, v: p - rate * v, parameters, velocity), velocity


def rate_at(step):
    return LEARNING_RATE * 0.5 * (1 + math.cos(math.pi * step / STEPS))


def accuracy(parameters, points, labels):
    guesses = classify(parameters, extract(parameters, points)).argmax(-1)
    return (guesses == labels).float().mean().item()


def largest_gaps(got, wanted):
    pairs = zip(leaves(got), leaves(wanted), strict=True)
    return {name: (one - other).abs().max().item() for (name, one), (_, other) in pairs}


def train():
    source = Sampler(*make_domain(64, angle=0.0, noise=0.5))
    target = Sampler(*make_domain(64, angle=0.8, noise=0.7))
    parameters = initial_parameters()
    velocity = tree_map(torch.zeros_like, parameters)
    eager_gradients = grad(objective)
    compiled_gradients = torch.compile(grad(objective), fullgraph=True)

    worst = {}
    for step in range(STEPS):
        points, labels = source.draw(BATCH)
        others, _ = target.draw(BATCH)
        gradients = compiled_gradients(parameters, points, labels, others)
        if step == 0:
            worst = largest_gaps(gradients, eager_gradients(parameters, points, labels, others))
        gradients, norm = clip(gradients, limit=5.0)
        parameters, velocity = update(parameters, gradients, velocity, rate_at(step))
        print(f"step {step}: gradient norm {norm:.3f}, rate {rate_at(step):.4f}")

    print(f"source accuracy {accuracy(parameters, source.points, source.labels):.2f}")
    print(f"target accuracy {accuracy(parameters, target.points, target.labels):.2f}")
    return worst


if __name__ == "__main__":
    torch.manual_seed(SEED)
    print("torch", torch.__version__)
    gaps = train()
    for name, gap in gaps.items():
        print(f"{name:>16}: {gap:.2e}")
    if max(gaps.values()) > 1e-4:
        print("the compiled gradients are wrong")
        sys.exit(1)
