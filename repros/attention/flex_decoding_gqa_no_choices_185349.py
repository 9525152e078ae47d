"""Flex attention finds no kernel for a short grouped query with a block mask.

https://github.com/pytorch/pytorch/pull/185349

Decoding packs the query heads into a tile of 256 rows, and then discards every choice because that
does not divide the mask's block of 128.
"""

import torch
from torch.nn.attention.flex_attention import create_block_mask, flex_attention


def run(compile, device="cuda", *, length=100, decoding=True):
    def attend(q, k, v):
        options = {"FORCE_USE_FLEX_ATTENTION": not decoding}
        return flex_attention(q, k, v, block_mask=causal, enable_gqa=True, kernel_options=options)

    causal = create_block_mask(lambda b, h, i, j: i >= j, None, None, length, length, device)
    torch.manual_seed(0)
    q, k, v = (torch.randn(1, heads, length, 32, device=device).half() for heads in (2, 1, 1))
    return compile(attend)(q, k, v)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0.01, atol=0.01)
