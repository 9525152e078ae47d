"""Accumulating gradients over several steps raises under CUDA graphs.

https://github.com/pytorch/pytorch/issues/169545

The first `.grad` is a buffer in the graph's pool, which the next step takes back. Upstream
disputes that this is a bug: its change only improves the message.
"""

import torch


def run(compile, device="cuda", *, preallocate=False):
    torch.manual_seed(0)
    layer = torch.nn.Linear(10, 1, bias=False, device=device)
    if preallocate:
        layer.weight.grad = torch.zeros_like(layer.weight)
    forward = compile(layer, mode="reduce-overhead")
    for _ in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        forward(torch.randn(2, 10, device=device)).sum().backward()
    return layer.weight.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
