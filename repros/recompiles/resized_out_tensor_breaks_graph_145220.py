"""An `out=` tensor that the operation must resize breaks the graph.

https://github.com/pytorch/pytorch/issues/145220

The report found it in one graph in 2.5.1, and broken from 2.6.0.
"""

import torch


def run(compile, device="cpu", *, size=0):
    def full_rows(mask):
        return torch.all(mask, dim=1, out=torch.empty(size, dtype=torch.bool, device=device))

    mask = torch.ones(2, 3, dtype=torch.bool, device=device)
    return compile(full_rows, backend="eager", fullgraph=True)(mask)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
