"""A backward hook on an intermediate tensor breaks the graph.

https://github.com/pytorch/pytorch/issues/172020
"""

import torch


def run(compile, *, on_input=False):
    def loss(x):
        y = x * 2
        (x if on_input else y).register_hook(add_one)
        return y.sum()

    x = torch.ones(2, requires_grad=True)
    compile(loss, backend="aot_eager", fullgraph=True)(x).backward()
    return x.grad


def add_one(gradient):
    return gradient + 1


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
