"""copysign of a transposed and a contiguous matrix takes the wrong one's strides.

https://github.com/pytorch/pytorch/issues/198364

It decomposes to where(signbit(b), ...), whose output follows the layout of b.
"""

import torch


def run(compile, device="cpu", *, same_layout=False):
    a = torch.ones(3, 2, device=device).T
    b = -a if same_layout else -a.contiguous()
    return compile(lambda a, b: torch.copysign(a, b))(a, b)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), check_stride=True)
