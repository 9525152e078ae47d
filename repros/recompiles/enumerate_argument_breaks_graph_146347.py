"""Iterating over an `enumerate` that is passed in breaks the graph.

https://github.com/pytorch/pytorch/issues/146347
"""

import torch


def run(compile, *, listed=False):
    def weigh(x, pairs):
        for position, weight in iter(pairs):
            x = x + position * weight
        return x

    pairs = enumerate(range(3))
    weigh = compile(weigh, backend="eager", fullgraph=True)
    return weigh(torch.ones(2), list(pairs) if listed else pairs)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
