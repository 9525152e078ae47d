"""An object whose `__class__` is assigned keeps its old class for the rest of the function.

https://github.com/pytorch/pytorch/issues/174050
"""

import torch


class Layer:
    pass


class Frozen(Layer):
    pass


def run(compile, device="cpu", *, assign=True):
    def step(x):
        layer = Layer() if assign else Frozen()
        if assign:
            layer.__class__ = Frozen
        return x - 1 if isinstance(layer, Frozen) else x + 1

    return compile(step, backend="eager")(torch.zeros(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
