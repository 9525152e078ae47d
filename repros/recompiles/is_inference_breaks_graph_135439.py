"""Asking a tensor whether it is an inference tensor breaks the graph.

https://github.com/pytorch/pytorch/issues/135439
"""

import torch


def run(compile, *, question="is_inference"):
    def step(x):
        x = x + 1
        return x + 1 if getattr(x, question)() else x - 1

    return compile(step, backend="eager")(torch.ones(2))


if __name__ == "__main__":
    run(lambda fn, **options: torch.compile(fn, fullgraph=True, **options))
