"""After `a.data = b` and `b.data = zeros`, the sum of a and b is zero.

https://github.com/pytorch/pytorch/issues/174187

The addition of zeros is removed as a no-op, and leaves an operand whose storage is then replaced.
"""

import torch


def run(compile, device="cpu", *, fill=0):
    def hand_over(a, b):
        a.data = b
        b.data = torch.full_like(b, fill)
        return a + b

    return compile(hand_over)(torch.ones(2, device=device), torch.full((2,), 3.0, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
