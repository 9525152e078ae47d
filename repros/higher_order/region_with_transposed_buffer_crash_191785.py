"""A nested_compile_region that reads `.T` of its module's buffer crashes Dynamo when it is reused.

https://github.com/pytorch/pytorch/pull/191785
"""

import torch


def run(compile, device="cpu", *, as_property=True):
    class Block(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("weight", torch.eye(2, device=device))

        @torch.compiler.nested_compile_region
        def forward(self, x):
            return x @ (self.weight.T if as_property else self.weight.t())

    model = torch.nn.Sequential(Block(), Block())
    return compile(lambda x: model(x), backend="aot_eager")(torch.ones(1, 2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
