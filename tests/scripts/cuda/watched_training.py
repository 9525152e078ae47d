"""Trains in the mode that is given: watched and not, and then watched with a fault planted."""

import contextlib
import sys

import torch
from torch import nn

import relapse

torch._inductor.config.test_configs.max_mm_configs = 2  # or autotuning takes many minutes


def train(watching):
    torch.compiler.reset()
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(64, 4, 128, batch_first=True, device="cuda")
    fast = torch.compile(lambda x: layer(x).erf().square().mean(), mode=sys.argv[1])
    optimizer = torch.optim.SGD(layer.parameters(), lr=0.1)
    with watching as watch:
        for _ in range(5):
            optimizer.zero_grad()
            fast(torch.randn(8, 16, 64, device="cuda")).backward()
            optimizer.step()
    return watch, [torch.cuda.get_rng_state(), *layer.parameters()]


def spoil(graph):
    for node in graph.find_nodes(op="call_function", target=torch.ops.aten.erf.default):
        node.target = torch.ops.aten.tanh.default


_, plain = train(contextlib.nullcontext())
watch, watched = train(relapse.watch())
torch.testing.assert_close(watched, plain)
print(watch.answer)
torch._inductor.config.post_grad_custom_post_pass = spoil
print(train(relapse.watch(raises=False))[0].outcome.failure.operator.name)
