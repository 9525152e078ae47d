"""What os.getenv returned while tracing is used for good, though os.environ.get is guarded.

https://github.com/pytorch/pytorch/pull/189027

Dynamo drops the guards on anything that it reaches through a global of the standard library.
"""

import os

import torch


def run(compile, device="cpu", *, getenv=True):
    def scale(x):
        return x * int(os.getenv("REPRO_SCALE") if getenv else os.environ.get("REPRO_SCALE"))

    compiled, results = compile(scale, backend="eager"), {}
    for name, value in (("first", "2"), ("second", "3")):
        os.environ["REPRO_SCALE"] = value
        results[name] = compiled(torch.ones((), device=device))
    return results


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
