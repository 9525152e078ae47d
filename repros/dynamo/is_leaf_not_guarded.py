"""A branch on is_leaf that was traced for a leaf is taken for a computed tensor too."""

import torch


def run(compile, device="cpu", *, leaf_first=True):
    scale = compile(lambda x: x * (2 if x.is_leaf else 3), backend="eager")
    leaf = torch.ones(1, requires_grad=True, device=device)
    scale(leaf if leaf_first else leaf.clone())
    return scale(leaf.clone())


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
