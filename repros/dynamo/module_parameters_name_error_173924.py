"""Calling parameters() on a module that Dynamo does not inline raises a NameError.

https://github.com/pytorch/pytorch/issues/173924

A helper in Dynamo returns a variable that belongs to another branch. The `device` and `dtype`
properties of transformers make this call.
"""

import torch


def run(compile, *, inline=False):
    layer = torch.nn.Linear(2, 2)

    def cast(x):
        return x.to(next(layer.parameters()).dtype)

    with torch._dynamo.config.patch(inline_inbuilt_nn_modules=inline):
        return compile(cast, backend="eager")(torch.arange(2))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
