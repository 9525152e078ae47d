"""A value computed from a dtype view of x picks up a later write to x.

https://github.com/pytorch/pytorch/issues/198101

Pending readers of a buffer are realized before it is mutated, but not those of its aliases.
"""

import torch


def run(compile, device="cpu", *, wide=True):
    def read_then_write(x):
        halves = x.view(torch.int32) * 2
        halves.add_(4)
        x[:, 2:5] = 2
        return halves.view(x.dtype)

    x = torch.zeros(4, 6, dtype=torch.int64 if wide else torch.int32, device=device)
    return compile(read_then_write)(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
