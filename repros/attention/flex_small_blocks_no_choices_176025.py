"""The backward of flex attention finds no kernel for mask blocks of 64, though the tiles fit them.

https://github.com/pytorch/pytorch/issues/176025
"""

import torch
from torch.nn.attention.flex_attention import create_block_mask, flex_attention


def run(compile, device="cuda", *, block=64):
    def attend(q, k, v):
        tiles = {f"BLOCK_{name}": 64 for name in ("M", "N", "M1", "N1", "M2", "N2")}
        return flex_attention(q, k, v, block_mask=causal, kernel_options=tiles)

    causal = create_block_mask(lambda b, h, i, j: i >= j, None, None, 256, 256, device, block)
    torch.manual_seed(0)
    q, k, v = (torch.randn(1, 1, 256, 64, device=device).bfloat16() for _ in "qkv")
    return torch.autograd.grad(compile(attend)(q, k, v.requires_grad_()).sum(), v)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0.05, atol=0.05)
