"""Calling a Tensor subclass's constructor raises KeyError inside Dynamo.

https://github.com/pytorch/pytorch/issues/183261
"""

import torch


class Tagged(torch.Tensor):
    pass


def run(compile, device="cpu", *, construct=True):
    def magnitude(x):
        return torch.abs(Tagged(x) if construct else x.as_subclass(Tagged))

    return compile(magnitude, backend="eager")(-torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
