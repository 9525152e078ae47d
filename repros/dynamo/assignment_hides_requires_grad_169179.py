"""After `zeros[index] = weight`, compiled code still sees `requires_grad` as false.

https://github.com/pytorch/pytorch/issues/169179
"""

import torch


def run(compile, device="cpu", *, inplace=True):
    def embed(weight, index):
        row = weight.new_zeros(2)
        if inplace:
            row[index] = weight
        else:
            row = row.index_put((index,), weight)
        return row.sum() if row.requires_grad else -row.sum()

    weight = torch.ones(1, device=device, requires_grad=True)
    return compile(embed, backend="eager")(weight, torch.tensor([1], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
