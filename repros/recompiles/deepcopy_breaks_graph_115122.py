"""A deep copy of a plain object breaks the graph.

https://github.com/pytorch/pytorch/issues/115122

`generate` in transformers starts by copying its settings.
"""

import copy

import torch


class Settings:
    def __init__(self):
        self.temperature = 2


def run(compile, *, copied=True):
    def generate(logits, settings):
        settings = copy.deepcopy(settings) if copied else settings
        return logits / settings.temperature

    return compile(generate, backend="eager", fullgraph=True)(torch.ones(2), Settings())


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
