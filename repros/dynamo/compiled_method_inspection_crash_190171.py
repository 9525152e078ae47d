"""Inspecting a method that has been compiled crashes Dynamo.

https://github.com/pytorch/pytorch/issues/190171

Dynamo reads the `__dict__` of the bound method, which has none of its own. Lightning inspects a
step in this way when a compiled model logs a metric.
"""

import inspect

import torch


def run(compile, device="cpu", *, wrapped=True):
    class Model:
        def step(self, x):
            return x * 2

    model = Model()
    step = compile(model.step, backend="eager") if wrapped else model.step

    def train(x):
        return step(x), "x" in inspect.getfullargspec(inspect.unwrap(step)).args

    return compile(train, backend="eager")(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
