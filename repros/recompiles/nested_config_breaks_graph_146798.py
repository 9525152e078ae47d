"""Reading a nested key of a config module breaks the graph, as it did not in 2.5.

https://github.com/pytorch/pytorch/issues/146798
"""

import torch
from torch._inductor import config


def run(compile, *, nested=True):
    def step(x):
        x = x.sin() + 1
        is_on = config.triton.cudagraphs if nested else config.max_autotune
        return x + 1 if is_on else x - 1

    return compile(step, backend="eager")(torch.ones(2))


if __name__ == "__main__":
    run(lambda fn, **options: torch.compile(fn, fullgraph=True, **options))
