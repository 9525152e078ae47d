"""Two closures over different Tensor methods share one graph, so the product comes out as the sum.

https://github.com/pytorch/pytorch/issues/197811

Dynamo puts no guard on a method descriptor that a closure captures.
"""

import torch


def run(compile, device="cpu", *, methods=True):
    def with_itself(op):
        return compile(lambda x: op(x, x), backend="eager")

    ops = (torch.Tensor.__add__, torch.Tensor.__mul__) if methods else (torch.add, torch.mul)
    return [with_itself(op)(torch.tensor(3.0, device=device)) for op in ops]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
