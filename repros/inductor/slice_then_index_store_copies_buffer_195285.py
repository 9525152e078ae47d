"""Updating a slice of an input, and then some of its indices, copies the whole input.

https://github.com/pytorch/pytorch/issues/195285

Either update alone is made in place.
"""

import torch


def run(compile, *, sliced=True):
    def update(field, at, values):
        if sliced:
            field[1:-1] += 1
        field[at] = values

    field = torch.zeros(2**21)
    compile(update)(field, torch.arange(2), torch.ones(2))
    return field[:4].clone()


if __name__ == "__main__":
    from torch._inductor.utils import run_and_get_code

    _, (code,) = run_and_get_code(run, torch.compile)
    assert "empty_strided_cpu((2097152" not in code, "it allocates a second buffer"
