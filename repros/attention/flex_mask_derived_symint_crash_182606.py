"""Flex attention on CPU cannot lower a mask that closes over an expression of a dynamic int.

https://github.com/pytorch/pytorch/issues/182606
"""

import torch
from torch.nn.attention.flex_attention import create_block_mask, flex_attention


def run(compile, device="cpu"):
    def attend(q, k, v, position):
        end = position + 1
        mask = create_block_mask(
            lambda b, h, row, column: column < end, None, None, 128, 128, device
        )
        return flex_attention(q, k, v, block_mask=mask)

    torch.manual_seed(0)
    inputs = [torch.randn(1, 1, 128, 16, device=device) for _ in "qkv"]
    for x in inputs:
        torch._dynamo.mark_static(x)
    return compile(attend, dynamic=True)(*inputs, 5)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
