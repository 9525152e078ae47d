"""Returning a list that contains itself overflows Dynamo's stack.

https://github.com/pytorch/pytorch/issues/149881
"""

import torch


def run(compile, device="cpu", *, cyclic=True):
    def build(x):
        items = []
        items.append(items if cyclic else [])
        return x + 1, items

    output, items = compile(build, backend="eager")(torch.ones(2, device=device))
    return {"output": output, "cyclic": items[0] is items}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
