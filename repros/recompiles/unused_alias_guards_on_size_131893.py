"""Giving an unused tensor a second name recompiles the function when its size changes.

https://github.com/pytorch/pytorch/issues/131893
"""

import torch


def run(compile, *, renames=True):
    def step(x, unused):
        if renames:
            _alias = unused
        return x * 2

    step = compile(step, backend="eager")
    return [step(torch.ones(2), torch.ones(n)) for n in (3, 4)]


if __name__ == "__main__":
    torch._dynamo.config.error_on_recompile = True
    run(torch.compile)
