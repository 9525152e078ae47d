"""Iterating over an Enum class breaks the graph.

https://github.com/pytorch/pytorch/pull/175176
"""

from enum import Enum

import torch


class Kind(Enum):
    BINARY = 1
    TRUNCATE = 2


def run(compile, *, listed=False):
    kinds = list(Kind) if listed else Kind

    def step(x):
        return x + len([kind for kind in kinds if kind is not Kind.BINARY])

    return compile(step, backend="eager", fullgraph=True)(torch.ones(2))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
