"""`binary_cross_entropy` of bfloat16 inputs returns float32 if its weights are float32.

https://github.com/pytorch/pytorch/issues/197098

The decomposition promotes its result as a pointwise operator would. So does `huber_loss`.
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, weights=torch.float32):
    x = torch.full((2,), 0.5, dtype=torch.bfloat16, device=device)
    loss = compile(lambda x, target, weight: F.binary_cross_entropy(x, target, weight))
    return loss(x, torch.ones_like(x), torch.ones_like(x, dtype=weights))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
