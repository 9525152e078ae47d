"""Resizing with `mode="area"` fails to compile for an image of dynamic size.

https://github.com/pytorch/pytorch/issues/185575

The lowering of adaptive pooling branches in Python on the size of its window, which is symbolic.
"""

import torch


def run(compile, *, dynamic=True):
    def double(image):
        return torch.nn.functional.interpolate(image, scale_factor=2, mode="area")

    return compile(double, dynamic=dynamic)(torch.ones(1, 1, 2, 3))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
