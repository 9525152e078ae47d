"""Growing an intermediate with `resize_` fails the memory pool check of CUDA graphs.

https://github.com/pytorch/pytorch/issues/191589

`resize_` breaks the graph, then moves the first graph's output to memory outside the pool.
"""

import torch


def run(compile, device="cuda", *, size=4096):
    def grow(x):
        y = x + 1
        y.resize_(size)
        return y[:8] * 2

    grow = compile(grow, mode="reduce-overhead")
    return [grow(torch.arange(8.0, device=device)).clone() for _ in range(4)]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
