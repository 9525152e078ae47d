"""Compiling a module whose __getattr__ calls hasattr on itself overflows the stack.

https://github.com/pytorch/pytorch/issues/183890

That recurses for any missing attribute. Eager never asks for one, and torch.compile does.
"""

import torch


class Model(torch.nn.Module):
    def __getattr__(self, name):
        try:
            return super().__getattr__(name)
        except AttributeError:
            if hasattr(self, "aliases") and name in self.aliases:
                return self.aliases[name]
            raise

    def forward(self, x):
        return x + 1


def run(compile, device="cpu", *, has_aliases=False):
    model = Model()
    if has_aliases:
        model.aliases = {}
    return compile(model, backend="eager")(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
