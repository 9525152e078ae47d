"""An f-string with a format specifier on a dynamic size crashes Dynamo.

https://github.com/pytorch/pytorch/issues/197093

The size reaches the specifier as a string.
"""

import torch


def run(compile, device="cpu", *, spec=True):
    def describe(x):
        return x * 2, f"{x.size(0):d}" if spec else x.size(0)

    return compile(describe, backend="eager", dynamic=True)(torch.ones(4, device=device))


if __name__ == "__main__":
    assert run(torch.compile)[1] == run(lambda fn, **_: fn)[1]
