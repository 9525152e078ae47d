"""torch.cond fails in the generated code when its branches differ in an inner dimension.

https://github.com/pytorch/pytorch/issues/189528

Each branch is given the merged result's strides, whose symbol is bound only after the branch ends.
"""

import torch


def run(compile, device="cpu", *, inner=True):
    other = (2, 5) if inner else (5, 3)

    def choose(flag, x):
        return torch.cond(flag, lambda x: x.new_ones(2, 3), lambda x: x.new_zeros(other), (x,))

    return compile(choose)(torch.tensor(True, device=device), torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
