"""A module whose `forward` is replaced inside a compiled function still runs the old one.

https://github.com/pytorch/pytorch/issues/167400

Dynamo goes straight to the class's forward, and overlooks the assignment that it has just traced.
"""

import torch


class Negate(torch.nn.Module):
    def forward(self, x):
        return -x


def run(compile, device="cpu", *, inside=True):
    def bypass(layer, x):
        if inside:
            layer.forward = lambda x: x * 2
        return layer(x)

    layer = Negate()
    if not inside:
        layer.forward = lambda x: x * 2
    return compile(bypass, backend="eager")(layer, torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
