"""This module draws the failing scripts of each set."""

import ast
import builtins
import random
import textwrap
from typing import NamedTuple

import retold_for_tuning
import retold_held_out

from relapse.model.signatures import FailedClaim, Hang
from relapse.model.versions import Status

_TUNED_ON = 50  # the first so many that are drawn
# A script has more in it than its bug. None of this is compiled.
HOSTS = (
    """
    import math, os, collections

    class Attention(torch.nn.Module):
        def __init__(self, width):
            super().__init__()
            self.qkv, self.norm = torch.nn.Linear(width, 3 * width), torch.nn.LayerNorm(width)

        def forward(self, tokens, mask):
            q, k, v = self.qkv(self.norm(tokens)).chunk(3, dim=-1)
            scores = (q @ k.transpose(-1, -2) / math.sqrt(q.shape[-1])).masked_fill(~mask, -1e9)
            return tokens + scores.softmax(-1) @ v

    def evaluate(net, batches):
        totals = collections.defaultdict(int)
        with torch.no_grad():
            for tokens, labels in batches:
                guesses = net(tokens, labels.bool()).argmax(-1)
                totals["right"] += (guesses == labels).sum().item()
        print(f"accuracy {totals['right']:.2f}", all(totals.values()))
    """,
    """
    import random

    def augment(images):
        if random.random() < 0.5:
            images = images.flip(-1)
        images = torch.nn.functional.pad(images, (2, 2, 2, 2), mode="reflect")
        return (images + 0.1 * torch.randn_like(images)).clamp(0, 1).clone()

    def fit(net, loader, epochs):
        optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
        for epoch, (images, labels) in enumerate(loader):
            try:
                with torch.autocast("cpu", torch.bfloat16):
                    pooled = torch.nn.functional.avg_pool2d(net(augment(images)), 2)
                    loss = torch.nn.functional.cross_entropy(pooled.flatten(1), labels)
                loss.backward()
            except RuntimeError:
                continue
            optimizer.step()
            net.seen = loss.detach().item()
    """,
)
PREFACE = """
import math
import torch
from torch import nn
from torch.nn import functional as F
"""
PLANTER = """
def spoiling(graph, _):
    for node in list(graph.graph.nodes):
        if {name!r} == getattr(node.target, "__name__", node.target):
            with graph.graph.inserting_after(node):
                spoiled = graph.graph.call_function(torch.mul, (node, 1.05))
            node.replace_all_uses_with(spoiled, lambda user: user is not spoiled)
    graph.recompile()
    return graph
"""
TUNING_MODEL = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.embed = nn.Conv2d(2, 4, 3, padding=1), nn.Embedding(9, 4)
        self.norm, self.head = nn.LayerNorm(4), nn.Linear(4, 6)

    def forward(self, images, words):
        maps = F.avg_pool2d(F.gelu(self.conv(images)), 2)
        maps = F.pad(F.interpolate(maps, scale_factor=2), (1, 1))
        tokens = torch.cat([maps.flatten(2).transpose(1, 2), self.embed(words)], 1)
        tokens = self.norm(tokens).clamp(-2, 2)
        mixed = (tokens @ tokens.mT).softmax(-1) @ tokens.tanh()
        return self.head(mixed.cumsum(1).roll(1, 1) / mixed.std())

net = torch.compile(Net(), backend=spoiling)
net(torch.randn(2, 2, 4, 4), torch.randint(9, (2, 3))).sum().backward()
"""
HELD_OUT_MODEL = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv, self.router, self.norm = nn.Linear(8, 24), nn.Linear(8, 4), nn.RMSNorm(8)
        self.experts = nn.Parameter(torch.randn(4, 8))

    def forward(self, h, mask):
        q, k, v = (part.view(2, 6, 2, 4).transpose(1, 2) for part in self.qkv(h).chunk(3, -1))
        angles = torch.arange(6).unsqueeze(1) * 0.3
        q = q * angles.cos() + torch.flip(q, [-1]) * angles.sin()
        scores = (q @ k.transpose(-1, -2) / 2).masked_fill(~mask, -1e4)
        h = self.norm(h + (scores.softmax(-1) @ v).permute(0, 2, 1, 3).reshape(2, 6, 8))
        weights, chosen = self.router(h).sigmoid().topk(2)
        gates = torch.zeros(2, 6, 4).scatter_add(2, chosen, weights)
        h = F.silu(torch.addmm(h.flatten(0, 1), gates.flatten(0, 1), self.experts))
        pooled = F.adaptive_avg_pool1d(h.repeat(1, 2), 3) + F.avg_pool1d(h, 3, ceil_mode=True)
        return torch.where(pooled > 0, pooled, pooled.exp()) + h.min(-1, keepdim=True).values

net = torch.compile(Net(), backend=spoiling)
with torch.autocast("cpu", enabled=False):
    net(torch.randn(2, 6, 8), torch.ones(6, 6, dtype=torch.bool).tril()).sum().backward()
"""


class Trial(NamedTuple):
    name: str  # of its true case, if it has one
    source: str
    is_known: bool  # or else its case is taken out of the suite


def drawn(cases, machine):
    """Lists, in a fixed random order, one form of each report that this build's CPU has."""
    forms = {
        case.name: case
        for case in reversed(cases)
        if any(v.device == "cpu" and not v.why_skipped(machine) for v in case.variants())
        and case.declared.status(machine, "cpu") is Status.BROKEN
        and not (case.declared.arguments or case.declared.flaky)
        and not any(isinstance(s, FailedClaim | Hang) for s in case.declared.signatures)
        and f"def {case.declared.function}(compile" in case.repro.read_text()
    }
    return sorted(forms.values(), key=lambda case: random.Random(case.name).random())


def disguised(case):
    """Returns a repro as a script, with no prose, with other names, and beside other code."""
    tree = ast.parse(case.repro.read_bytes())
    tree.body = [one for one in tree.body[1:] if not isinstance(one, ast.If)]
    tree.body += ast.parse(f"{case.declared.function}(torch.compile)").body
    methods = {
        id(one) for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for one in node.body
    }
    names = {
        node.name
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and id(node) not in methods
    }
    new = {name: f"part_{at}" for at, name in enumerate(sorted(names - {*vars(builtins)}))}
    for node in ast.walk(tree):
        for field in ("id", "name") if id(node) not in methods else ():
            if getattr(node, field, None) in new:
                setattr(node, field, new[getattr(node, field)])
    host = textwrap.dedent(random.Random(case.name).choice(HOSTS))
    return f"import torch\n{host}\n{ast.unparse(tree)}\n"


def planted(model, names):
    return [
        Trial(f"a fault in {name}", PREFACE + PLANTER.format(name=name) + model, False)
        for name in names.split()
    ]


def retold(scripts, is_known):
    return [Trial(name, PREFACE + textwrap.dedent(s), is_known) for name, s in scripts.items()]


def tuning(cases, machine):
    order = drawn(cases, machine)
    for kind, is_known in (("known", True), ("with no case", False)):
        trials = [Trial(case.name, disguised(case), is_known) for case in order[:_TUNED_ON]]
        yield kind, None, [*trials, *retold(retold_for_tuning.RETOLD, is_known)]
    names = "linear avg_pool2d cumsum conv2d gelu interpolate pad layer_norm clamp std roll"
    yield "planted", None, planted(TUNING_MODEL, names)


def held_out(cases, machine):
    yield "known", 30, retold(retold_held_out.RETOLD, True)
    yield "with no case", 20, retold(retold_held_out.RETOLD, False)
    names = "softmax flip sin rms_norm scatter_add addmm silu adaptive_avg_pool1d avg_pool1d repeat"
    yield "planted", 10, planted(HELD_OUT_MODEL, f"{names} where exp sigmoid")


SETS = {"tuning": tuning, "held-out": held_out}
