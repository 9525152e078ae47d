"""A cast to bfloat16 and back is left out, so the rounding error is always zero.

https://github.com/pytorch/pytorch/issues/179561

That breaks code that splits a float32 into pieces of bfloat16.
"""

import torch


def run(compile, *, by_bits=False):
    def remainder(x):
        high = x.bfloat16()
        if by_bits:
            return x - (high.view(torch.int16).int() << 16).view(torch.float32)
        return x - high.float()

    return compile(remainder)(torch.tensor([257.0]))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
