"""When one input is mutated, a returned view of another that overlaps it loses its offset.

https://github.com/pytorch/pytorch/issues/198095

The inputs are merged into one synthetic base, and the output's view is replayed on that base in
place of the input. Indexing then gives the wrong row, and flattening trips an assertion.
"""

import torch


def run(compile, device="cpu", *, flatten=False, clone=False):
    def update(table, tail):
        table.mul_(2)
        view = tail.view(-1) if flatten else tail[0]
        return view.clone() if clone else view

    table = torch.tensor([[1.0, 2], [3, 4], [5, 6]], device=device)
    return compile(update, backend="aot_eager")(table, table[1:])


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
