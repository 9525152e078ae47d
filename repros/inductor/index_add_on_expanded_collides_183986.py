"""index_add into an expanded tensor adds each source row to every row.

https://github.com/pytorch/pytorch/issues/183986

The operator is made in-place, though the rows of its destination share their memory.
"""

import torch


def run(compile, device="cpu", *, rows=1):
    def accumulate(index, source):
        return source.new_zeros(rows, 8).expand(4, 8).index_add(0, index, source)

    return compile(accumulate)(torch.arange(2, device=device), torch.ones(2, 8, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
