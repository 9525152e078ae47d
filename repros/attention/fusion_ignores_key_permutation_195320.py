"""Attention is fused as if its keys were transposed, however they are really permuted.

https://github.com/pytorch/pytorch/issues/195320

The stored pattern matches a permute with any dimensions.
"""

import torch


def run(compile, device="cpu", *, order=(0, 2, 3, 1)):
    def attend(q, k, v):
        return (q @ k.permute(order) * 0.25).softmax(-1) @ v

    torch.manual_seed(0)
    return compile(attend)(*(torch.randn(1, 4, 4, 16).to(device) for _ in range(3)))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
