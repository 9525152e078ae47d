"""A function that is first called under FlopCounterMode is never compiled afterwards.

https://github.com/pytorch/pytorch/issues/190286

Dynamo skips a frame under a dispatch mode, and records the skip on the code object for good.
"""

from contextlib import nullcontext

import torch
from torch.utils.flop_counter import FlopCounterMode


def run(compile, *, count=True):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    step = compile(lambda x: x @ x, backend=backend)
    with FlopCounterMode(display=False) if count else nullcontext():
        step(torch.ones(2, 2))
    return {"square": step(torch.ones(2, 2)), "compiled": bool(graphs)}


if __name__ == "__main__":
    assert run(torch.compile)["compiled"]
