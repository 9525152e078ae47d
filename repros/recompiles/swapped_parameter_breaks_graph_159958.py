"""Deleting a module's parameter to put a computed tensor in its place breaks the graph.

https://github.com/pytorch/pytorch/issues/159958

The report found it working in 2.7.1.
"""

import torch


def run(compile, device="cpu", *, swap=True):
    layer = torch.nn.Linear(1, 1, bias=False, device=device)
    torch.nn.init.ones_(layer.weight)

    def shifted(x):
        weight = layer.weight
        if not swap:
            return torch.nn.functional.linear(x, weight + 1)
        delattr(layer, "weight")
        layer.weight = weight + 1
        y = layer(x)
        delattr(layer, "weight")
        layer.weight = weight
        return y

    return compile(shifted, backend="eager", fullgraph=True)(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
