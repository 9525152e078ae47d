"""`scatter` that adds a number fails if there are more indices than elements in the target.

Inductor turns the number into a tensor of the target's shape, where it needs that of the indices.
"""

import torch


def run(compile, *, size=1):
    def count(counts, indices):
        return counts.scatter(0, indices, 1, reduce="add")

    return compile(count)(torch.zeros(size), torch.tensor([0, 0]))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
