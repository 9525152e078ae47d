"""cross_entropy with class weights and probability targets rejects dynamic shapes.

https://github.com/pytorch/pytorch/issues/181870
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, weighted=True):
    def loss(logits, target, weight):
        return F.cross_entropy(logits, target, weight if weighted else None, reduction="none")

    logits = torch.arange(6.0, device=device).view(2, 3)
    return compile(loss, backend="eager", dynamic=True)(
        logits, logits.softmax(1), torch.ones(3, device=device)
    )


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
