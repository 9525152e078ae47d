"""multilabel_margin_loss is wrong when the target is padded with -1.

https://github.com/pytorch/pytorch/issues/185464

Its decomposition mishandles the -1 that ends the list of labels.
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, labels=(0, 1, -1)):
    x = torch.tensor([[1.0, -1.0, 0.5]], device=device, requires_grad=True)
    target = torch.tensor([labels], device=device)
    loss = compile(lambda x: F.multilabel_margin_loss(x, target), backend="aot_eager")(x)
    return {"loss": loss, "gradient": torch.autograd.grad(loss, x)[0]}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
