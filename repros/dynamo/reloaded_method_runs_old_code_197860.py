"""A method whose `__code__` is replaced, as a hot reloader does, keeps running its old body.

https://github.com/pytorch/pytorch/issues/197860

Dynamo guards the code of a function that it inlines, and not that of a bound method.
"""

import torch


def run(compile, device="cpu", *, bound=True):
    class Scaler:
        def scale(self, x):
            return x * 2

    scaler, function, x = Scaler(), Scaler.scale, torch.ones(1, device=device)
    step = compile(lambda x: scaler.scale(x) if bound else function(scaler, x), backend="eager")
    step(x)
    function.__code__ = (lambda self, x: x * 3).__code__
    return step(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
