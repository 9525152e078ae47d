"""Resizing an alias of a tensor resizes the tensor too.

https://github.com/pytorch/pytorch/issues/191449

The graph breaks at resize_, and Inductor returns one object for the tensor and its no-op alias.
"""

import torch


def run(compile, device="cpu", *, alias="view"):
    def grow_alias(x):
        base = x + 1
        other = base.view(-1) if alias == "view" else getattr(base, alias)()
        other.resize_(4)
        return base

    return compile(grow_alias)(torch.zeros(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
