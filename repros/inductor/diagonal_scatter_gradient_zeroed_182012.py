"""After diagonal_scatter and a sum, the matrix's gradient is zero off the diagonal too.

https://github.com/pytorch/pytorch/issues/182012
"""

import torch


def run(compile, device="cpu", *, sum_inside=True):
    def fill(matrix, diagonal):
        filled = matrix.diagonal_scatter(diagonal)
        return filled.sum() if sum_inside else filled

    matrix = torch.ones(3, 3, device=device, requires_grad=True)
    diagonal = torch.ones(3, device=device, requires_grad=True)
    loss = compile(fill)(matrix, diagonal).sum()
    loss.backward()
    return {"loss": loss, "matrix.grad": matrix.grad, "diagonal.grad": diagonal.grad}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
