"""A graph that was traced with two dicts is reused for one dict passed twice, and misses a write.

https://github.com/pytorch/pytorch/issues/111562

Only tensors have a guard that they are distinct.
"""

import torch


def run(compile, device="cpu", *, distinct_first=True):
    def scale(x, written, read):
        written["factor"] = 5
        return x * read["factor"]

    compiled, x = compile(scale, backend="eager"), torch.ones((), device=device)
    if distinct_first:
        compiled(x, {"factor": 1}, {"factor": 1})
    shared = {"factor": 1}
    return compiled(x, shared, shared)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
