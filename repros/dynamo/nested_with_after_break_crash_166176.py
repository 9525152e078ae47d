"""A graph break inside two `with` blocks of a function that has already resumed crashes Dynamo.

https://github.com/pytorch/pytorch/issues/166176

The fix for 162313 left this way to the same KeyError open.
"""

import torch
from torch._dynamo import graph_break


def run(compile, device="cpu", *, resumed=True):
    opaque = torch.compiler.disable(lambda x: x + 1)

    def step(x, wanted):
        y = None
        x = x * 2
        if resumed:
            graph_break()
        with torch.no_grad():
            if wanted:
                with torch.no_grad():
                    y = opaque(x)
        return y

    return compile(step, backend="eager")(torch.ones(2, device=device), True)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
