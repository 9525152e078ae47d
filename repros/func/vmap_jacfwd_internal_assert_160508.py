"""vmap of jacfwd trips an internal assertion when it multiplies by a tensor with no tangent.

https://github.com/pytorch/pytorch/issues/160508
"""

import torch
from torch.func import jacfwd, jacrev, vmap


def run(compile, device="cpu", *, forward=True):
    def slopes(points, coefficients):
        return vmap((jacfwd if forward else jacrev)(lambda x: x * coefficients[0]))(points)

    points, coefficients = torch.ones(1, device=device), torch.tensor([2.0, 3], device=device)
    return compile(slopes, backend="eager", fullgraph=True)(points, coefficients)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
