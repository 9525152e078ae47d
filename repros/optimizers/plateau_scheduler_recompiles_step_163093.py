"""ReduceLROnPlateau makes a compiled step recompile, although the rate is a tensor.

https://github.com/pytorch/pytorch/issues/163093

The scheduler replaces the tensor with a float.
"""

import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau


def run(compile, device="cpu", *, patience=0):
    graphs = []

    def count(graph, inputs):
        graphs.append(graph)
        return graph

    weight = torch.zeros(2, device=device, requires_grad=True)
    weight.grad = torch.ones_like(weight)
    optimizer = torch.optim.Adam([weight], lr=torch.tensor(0.5), foreach=False)
    scheduler = ReduceLROnPlateau(optimizer, patience=patience)
    step = compile(optimizer.step, backend=count)
    for _ in range(3):
        step()
        scheduler.step(1.0)
    return {"weight": weight, "graphs": len(graphs)}


if __name__ == "__main__":
    assert run(torch.compile)["graphs"] <= 1
