"""Inductor cannot lower a while_loop whose counter is a Python int.

https://github.com/pytorch/pytorch/issues/166525
"""

import torch


def run(compile, device="cpu", *, tensor_counter=False):
    def accumulate(x):
        start = torch.tensor(0, device=device) if tensor_counter else 0
        carried = start, torch.zeros_like(x)
        return torch.while_loop(lambda i, _: i < 3, lambda i, total: (i + 1, total + x), carried)[1]

    return compile(accumulate)(torch.ones(2, 3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
