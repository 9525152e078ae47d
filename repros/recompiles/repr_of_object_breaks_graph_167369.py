"""Calling repr on an object of a user's class breaks the graph.

https://github.com/pytorch/pytorch/issues/167369
"""

import torch


class Config:
    def __repr__(self):
        return "Config()"


def run(compile, *, builtin=True):
    def step(x, config):
        return (x + 1) * len(repr(config) if builtin else config.__repr__())

    return compile(step, backend="eager")(torch.ones(2), Config())


if __name__ == "__main__":
    run(lambda fn, **options: torch.compile(fn, fullgraph=True, **options))
