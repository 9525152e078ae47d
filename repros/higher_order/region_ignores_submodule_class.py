"""Blocks that are a nested_compile_region all use the activation of the first one.

The graph is reused although a submodule has another class.
"""

import torch


class Block(torch.nn.Module):
    def __init__(self, activation):
        super().__init__()
        self.activation = activation

    def forward(self, x):
        return self.activation(x)


class Region(Block):
    @torch.compiler.nested_compile_region
    def forward(self, x):
        return self.activation(x)


def run(compile, device="cpu", *, regions=True):
    block = Region if regions else Block
    model = torch.nn.Sequential(block(torch.nn.Tanh()), block(torch.nn.Sigmoid()))
    return compile(model, backend="aot_eager")(torch.zeros((), device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
