"""`_foreach_add_` leaves a column of a matrix unchanged if the function returns an alias of it."""

import torch


def run(compile, device="cpu", *, foreach=True, column=True):
    def update(x):
        alias = x.detach()
        if foreach:
            torch._foreach_add_([alias], 2.0)
        else:
            alias.add_(2.0)
        return alias

    matrix = torch.zeros(4, 4, device=device)
    compile(update)(matrix[:, 3] if column else matrix[3])
    return matrix


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
