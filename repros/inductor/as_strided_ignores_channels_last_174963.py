"""as_strided after roll of a channels-last tensor reads memory that is laid out unlike eager's.

https://github.com/pytorch/pytorch/issues/174963
"""

import torch


def run(compile, device="cpu", *, channels_last=True):
    x = torch.arange(16, device=device).view(2, 2, 2, 2)
    if channels_last:
        x = x.contiguous(memory_format=torch.channels_last)
    return compile(lambda x: x.roll(1, 0).as_strided((4,), (1,)))(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
