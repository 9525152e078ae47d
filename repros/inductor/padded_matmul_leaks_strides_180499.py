"""A matrix product that Inductor pads comes back with the padded strides.

https://github.com/pytorch/pytorch/pull/180499

The result is a slice of the padded product. Whether to pad is left to a benchmark, so it is forced
here.
"""

import torch


def run(compile, device="cuda", *, columns=2):
    a, b = (torch.ones(shape, device=device).half() for shape in ((8, 8), (8, columns)))
    return compile(lambda a, b: a @ b, options={"force_shape_pad": True})(a, b)


if __name__ == "__main__":
    assert run(torch.compile).stride() == run(lambda fn, **_: fn).stride()
