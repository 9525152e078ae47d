"""Reading or setting a ContextVar breaks the graph.

https://github.com/pytorch/pytorch/issues/186449

transformers collects the outputs of its layers through one.
"""

from contextvars import ContextVar

import torch

scale = ContextVar("scale", default=2)


def run(compile, *, inside=True, sets=False):
    outside = scale.get()

    def step(x):
        if inside and sets:
            scale.set(2)
        return x * (scale.get() if inside else outside)

    return compile(step, backend="eager", fullgraph=True)(torch.ones(2))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
