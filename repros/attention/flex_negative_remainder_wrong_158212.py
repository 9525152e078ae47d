"""Flex attention's results and gradients are wrong if the mask takes a negative index's remainder.

https://github.com/pytorch/pytorch/issues/158212

Triton's analysis of contiguous values goes wrong for a signed remainder.
"""

import torch
from torch.nn.attention.flex_attention import create_block_mask, flex_attention


def run(compile, device="cuda", *, offset=4):
    def by_chunk(batch, head, i, j):
        return j <= i - (i - offset) % 4

    mask = create_block_mask(by_chunk, None, None, 128, 128, device)
    torch.manual_seed(0)
    q, k, v = (torch.randn(1, 1, 128, 64, device=device, requires_grad=True) for _ in "qkv")
    compile(flex_attention)(q, k, v, block_mask=mask).sum().backward()
    return {"q": q.grad, "k": k.grad, "v": v.grad}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=1e-3, atol=1e-3)
