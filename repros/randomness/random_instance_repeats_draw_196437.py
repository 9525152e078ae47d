"""A random.Random gives its last number again whenever a graph is reused.

https://github.com/pytorch/pytorch/issues/196437
"""

import random

import torch


def run(compile, device="cpu", *, own_generator=True):
    random.seed(0)
    generator = random.Random(0) if own_generator else random

    def jitter(x):
        return x + generator.randint(1, 100)

    jitter = compile(jitter, backend="eager", dynamic=True)
    return {f"size {n}": jitter(torch.zeros(n, device=device)) for n in (2, 3)}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
