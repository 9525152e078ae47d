"""A lazy module cannot be initialized from an input that has symbolic sizes.

https://github.com/pytorch/pytorch/pull/188595
"""

import torch


def run(compile, device="cpu"):
    layer = torch.nn.LazyLinear(3, device=device)
    step = compile(lambda x: layer(x + 1), backend="eager", dynamic=True)
    return step(torch.ones(2, 4, device=device))


if __name__ == "__main__":
    assert run(torch.compile).shape == (2, 3)
