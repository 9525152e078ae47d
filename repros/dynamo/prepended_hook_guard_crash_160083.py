"""A forward pre-hook registered with prepend=True crashes the building of guards.

https://github.com/pytorch/pytorch/issues/160083
"""

import torch


def negate(_, args):
    return -args[0]


def run(compile, device="cpu", *, prepend=True):
    factor = 2
    model = torch.nn.Sequential(torch.nn.ReLU())
    model[0].register_forward_pre_hook(lambda _, args: args[0] * factor)
    model[0].register_forward_pre_hook(negate, prepend=prepend)
    return compile(lambda x: model(x), backend="eager")(-torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
