"""Flex attention reads out of bounds once a key's offset within its tensor passes 2**31.

https://github.com/pytorch/pytorch/issues/190857

The row times the row stride is computed in 32 bits. The report is of the backward; where the
forward has the same fault (185262), that one comes first.
"""

import torch
from torch.nn.attention.flex_attention import flex_attention


def run(compile, device="cuda", *, row_stride=1_200_000):
    torch.manual_seed(0)
    cache = torch.empty(2048, row_stride, device=device, dtype=torch.float16)
    k, v = (cache[None, None, :, at : at + 64].normal_().detach() for at in (0, 64))
    q = torch.randn(1, 1, 256, 64, device=device, dtype=torch.float16)
    inputs = [tensor.requires_grad_() for tensor in (q, k, v)]
    out = compile(flex_attention)(*inputs)
    return out, torch.autograd.grad(out.sum(), inputs)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0.02, atol=0.01)
