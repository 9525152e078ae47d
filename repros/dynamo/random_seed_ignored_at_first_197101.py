"""random.seed inside a compiled function has no effect on its first call.

https://github.com/pytorch/pytorch/issues/197101
"""

import random

import torch


def run(compile, device="cpu", *, seed_inside=True):
    def jitter(x):
        if seed_inside:
            random.seed(1)
        return x + random.randint(0, 999)

    random.seed(0)
    return compile(jitter, backend="eager")(torch.zeros(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
