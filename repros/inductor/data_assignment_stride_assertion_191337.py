"""Assigning the .data of a transposed input, beside a normal_ of another, fails a stride check.

https://github.com/pytorch/pytorch/issues/191337
"""

import torch


def run(compile, device="cpu", *, transposed=True):
    def reset(x, replacement, noise):
        x.data = replacement
        noise.normal_(std=0)
        return x

    x = torch.zeros(4, 3, device=device).T
    replacement, noise = torch.ones(3, 4, device=device), torch.ones(3, 4, device=device)
    return compile(reset)(x if transposed else x.contiguous(), replacement, noise)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), check_stride=True)
