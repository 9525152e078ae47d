"""Copying a function of its own transpose into a tensor races, and leaves wrong values.

https://github.com/pytorch/pytorch/issues/198280

The write is fused with the transposed read, and some matrices straddle two blocks.
"""

import torch


def run(compile, device="cuda", *, matrices=80_000):
    torch.manual_seed(0)
    x = torch.rand(matrices, 5, 5, device=device)
    transposed = x.mT.clone()
    compile(lambda x: x.copy_(x.mT * 1.0))(x)
    return {"wrong_values": int((x != transposed).sum())}


if __name__ == "__main__":
    for _ in range(20):
        assert run(torch.compile) == {"wrong_values": 0}
