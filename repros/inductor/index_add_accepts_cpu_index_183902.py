"""`index_add` accepts a CPU index with CUDA tensors, where eager raises.

https://github.com/pytorch/pytorch/issues/183902

It is decomposed to `index_put`, which allows one.
"""

import torch


def run(compile, device="cuda", *, rows_on_cpu=False):
    def add_rows(x, rows):
        return x.index_add(0, torch.arange(2), rows)

    rows = torch.ones(2, 4, device="cpu" if rows_on_cpu else device)
    return compile(add_rows)(torch.zeros(3, 4, device=device), rows)


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex(RuntimeError, "device"):
        run(torch.compile)
