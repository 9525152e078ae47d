"""Under CUDA graphs, an output with a data-dependent stride keeps the backward from compiling.

https://github.com/pytorch/pytorch/issues/193693

The check of a graph's inputs for overlapping memory guards on that stride.
"""

import torch


def run(compile, device="cuda", *, transpose=True):
    def select(x, keep):
        rows = x[keep.nonzero()[:, 0]]
        return rows.sum(), rows.T.contiguous() if transpose else rows

    x = torch.ones(16, 8, device=device, requires_grad=True)
    keep = torch.arange(16, device=device) % 2
    total, _ = compile(select, fullgraph=True, mode="reduce-overhead")(x, keep)
    total.backward()
    return x.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
