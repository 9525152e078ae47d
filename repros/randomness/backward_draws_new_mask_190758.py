"""Under a low memory budget, dropout's backward uses another mask than its forward did.

https://github.com/pytorch/pytorch/issues/190758

The partitioner recomputes the random operator in the backward graph, where it draws afresh.
"""

import torch
import torch.nn.functional as F
from torch._functorch import config


def run(compile, device="cpu", *, budget=0.0):
    config.activation_memory_budget = budget
    x = torch.ones(64, device=device, requires_grad=True)
    output = compile(lambda x: F.dropout(x), backend="aot_eager")(x)
    (gradient,) = torch.autograd.grad(output.sum(), x)
    return {"same mask": torch.equal(gradient, output)}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
