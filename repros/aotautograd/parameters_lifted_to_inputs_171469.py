"""A back end gets one input for each parameter, unless they are folded back into the module.

https://discuss.pytorch.org/t/171469

A thousand inputs were too many for a third-party back end. Lifting is by design, so this guards
the contract and the remedy. It has never been seen to fail.
"""

import torch
from torch._dynamo.backends.common import aot_autograd


class Biases(torch.nn.Module):
    def __init__(self, count):
        super().__init__()
        self.biases = torch.nn.ParameterList(torch.full((2,), float(i)) for i in range(count))

    def forward(self, x):
        return x + torch.stack(list(self.biases)).sum(0)


def run(compile, device="cpu", *, count=1000):
    inputs = []

    def inspect(module, _):
        inputs.extend(module.graph.find_nodes(op="placeholder"))
        return module

    model = compile(Biases(count).to(device), backend=aot_autograd(fw_compiler=inspect))
    with torch.no_grad():
        output = model(torch.ones(2, device=device))
    return {"output": output, "inputs": len(inputs)}


def folded(export, device="cpu", *, count=1000):
    x = torch.ones(2, device=device)
    module = export(Biases(count).to(device), (x,)).module()
    inputs = getattr(module, "graph", torch.fx.Graph()).find_nodes(op="placeholder")
    return {"output": module(x), "inputs": len(inputs)}


if __name__ == "__main__":
    output = Biases(1000)(torch.ones(2))
    torch.testing.assert_close(run(torch.compile), {"output": output, "inputs": 1001})
    torch.testing.assert_close(folded(torch.export.export), {"output": output, "inputs": 1})
