"""Attention written out by hand is fused with the default scale, in place of its own.

https://github.com/pytorch/pytorch/issues/174049
"""

import torch


def run(compile, device="cpu", *, divisor=2.0):
    def attend(q, k, v, mask):
        return (q @ k.transpose(-2, -1) / divisor + mask).softmax(-1) @ v

    torch.manual_seed(0)
    q, k, v = (torch.randn(2, 2, 4, 16).to(device) for _ in range(3))
    return compile(attend)(q, k, v, torch.zeros(2, 1, 4, 4, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
