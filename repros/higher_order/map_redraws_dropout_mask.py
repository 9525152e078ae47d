"""The backward pass of dropout inside the map operator uses another mask than the forward pass."""

import torch
from torch._higher_order_ops.map import map as map_rows


def run(compile, device="cpu", *, mapped=True):
    def drop(row):
        return torch.nn.functional.dropout(row, 0.5)

    x = torch.ones(2, 64, device=device, requires_grad=True)
    y = compile(lambda x: map_rows(drop, x) if mapped else drop(x), backend="aot_eager")(x)
    # Since x is all ones, the result and the gradient are both the scaled mask.
    return {"same_mask": torch.equal(y, torch.autograd.grad(y.sum(), x)[0])}


if __name__ == "__main__":
    assert run(torch.compile)["same_mask"]
