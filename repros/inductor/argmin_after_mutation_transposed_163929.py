"""argmin over the transpose of a mutated matrix counts in memory order.

https://github.com/pytorch/pytorch/issues/163929

The kernel walks the memory in order, and reports its loop counter as the index.
"""

import torch


def run(compile, device="cpu", *, transpose=True):
    def lowest(x):
        x.sin_()
        return (x.T if transpose else x).argmin()

    x = torch.zeros(4, 6, device=device)
    x[0, 1] = -1
    return compile(lowest)(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
