"""bmm of a jagged tensor cannot be compiled when the dense operand requires grad.

https://github.com/pytorch/pytorch/issues/152122
"""

import torch


def run(compile, device="cpu", *, requires_grad=True):
    offsets = torch.tensor([0, 1, 3], device=device)
    x = torch.nested.nested_tensor_from_jagged(torch.ones(3, 4, device=device), offsets)
    weight = torch.ones(2, 4, 5, device=device, requires_grad=requires_grad)
    return compile(lambda x, w: x.bmm(w), backend="aot_eager", fullgraph=True)(x, weight).values()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
