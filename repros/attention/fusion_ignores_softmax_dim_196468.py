"""Hand-written attention gives wrong values when its softmax is not over the last dimension.

https://github.com/pytorch/pytorch/issues/196468

Inductor's pattern matcher replaces it with fused attention all the same.
"""

import torch


def run(compile, device="cpu", *, dim=1):
    def attend(q, k, v):
        return (q @ k.transpose(-2, -1)).div(3.0).softmax(dim) @ v

    torch.manual_seed(0)
    return compile(attend)(*(torch.randn(2, 2, 4, 8, device=device) for _ in "qkv"))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
