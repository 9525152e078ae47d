"""A nested compile region keeps reading the object that a global held when it was first traced.

https://github.com/pytorch/pytorch/issues/191821
"""

import torch

context = None


class Context:
    def __init__(self, hidden):
        self.hidden = hidden


def run(compile, device="cpu", *, region=True):
    def layer():
        return context.hidden + 1

    def model(hidden):
        global context
        for _ in range(2):
            context = Context(hidden)
            hidden = layer()
        return hidden

    if region:
        layer = torch.compiler.nested_compile_region(layer)
    return compile(model, backend="eager")(torch.zeros(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
