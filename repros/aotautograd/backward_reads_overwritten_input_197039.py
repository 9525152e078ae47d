"""The backward pass reads an input that the forward pass has since overwritten.

https://github.com/pytorch/pytorch/pull/197039

The partitioner recomputes a value from that input, where it should have saved the value.
"""

import torch


def run(compile, *, overwrite=True):
    def step(scale, weight):
        y = weight * (scale + 1)
        if overwrite:
            scale.mul_(0.5)
        return y

    weight = torch.ones(1, requires_grad=True)
    y = compile(step, backend="aot_eager")(torch.full((1,), 4.0), weight)
    return torch.autograd.grad(y, weight)[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
