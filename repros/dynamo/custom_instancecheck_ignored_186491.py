"""`isinstance` of a tensor ignores a metaclass's `__instancecheck__`, such as those of jaxtyping.

https://github.com/pytorch/pytorch/pull/186491
"""

import torch


class ByRank(type):
    def __instancecheck__(cls, value):
        return value.ndim == 0


class Scalar(metaclass=ByRank):
    pass


def run(compile, device="cpu", *, custom=True):
    def step(x):
        y = x * 2
        return y + 1 if isinstance(x, Scalar if custom else torch.Tensor) else y - 1

    return compile(step, backend="eager")(torch.zeros((), device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
