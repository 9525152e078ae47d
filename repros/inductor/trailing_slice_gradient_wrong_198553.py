"""The gradient through a trailing slice of dynamic length reads memory before another input.

https://github.com/pytorch/pytorch/issues/198553

The pattern is that of a partial rotary embedding. Inductor drops a multiple of the modulus from an
index, which leaves it negative, and the remainder in the kernel keeps that sign.
"""

import torch


def run(compile, *, split=False):
    def rotate(x, angles):
        angles = angles.repeat_interleave(2)
        n = len(angles)
        rope = x.split([len(x) - n, n])[1] if split else x[-n:]
        return torch.stack([rope[1::2], rope[::2]], dim=-1).flatten() * angles

    x = torch.ones(10, requires_grad=True)
    angles = torch.tensor([-9.0, -9.0, 1.0, 2.0])[2:]  # so that the stray read finds a known value
    return torch.autograd.grad(compile(rotate, dynamic=True)(x, angles), x, torch.ones(4))[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
