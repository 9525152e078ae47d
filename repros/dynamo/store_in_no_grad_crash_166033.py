"""A store to an attribute that breaks the graph inside a `with` block crashes Dynamo.

https://github.com/pytorch/pytorch/issues/166033
"""

import torch


def run(compile, device="cpu", *, in_block=True):
    def holder():
        pass

    def step(x):
        x = x + 1
        if in_block:
            with torch.no_grad():
                holder.last = x
        else:
            holder.last = x
        return x * 2

    return compile(step, backend="eager")(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
