"""Calling as_subclass on a tensor that is already of that subclass crashes Dynamo.

https://github.com/pytorch/pytorch/issues/167635
"""

import torch


class Tagged(torch.Tensor):
    pass


def run(compile, device="cpu", *, tagged=True):
    x = torch.ones(2, device=device)
    double = compile(lambda x: (x * 2).as_subclass(Tagged), backend="eager")
    return double(x.as_subclass(Tagged) if tagged else x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
