"""Multiplying two float arguments recompiles the function for each new value.

https://github.com/pytorch/pytorch/issues/171320

Floats stay dynamic only where each meets a tensor directly.
"""

import torch


def run(compile, *, floats_first=True):
    def scale(x, a, b):
        return x * (a * b) if floats_first else x * a * b

    step = compile(scale, backend="aot_eager")
    return [step(torch.ones(2), a, 2.0) for a in (0.5, 1.5, 2.5)]


if __name__ == "__main__":
    torch._dynamo.config.recompile_limit = 2
    torch._dynamo.config.fail_on_recompile_limit_hit = True
    run(torch.compile)
