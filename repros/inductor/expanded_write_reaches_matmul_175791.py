"""A write through `x.expand(...)` changes the result of an earlier `x @ y`.

https://github.com/pytorch/pytorch/issues/175791
"""

import torch


def run(compile, device="cpu", *, index=(0, 1)):
    def multiply_then_write(x, y):
        product = x @ y
        x.expand(1, 2, 4)[index] = 1
        return product

    x, y = torch.zeros(1, 2, 4, device=device), torch.ones(1, 4, 4, device=device)
    return compile(multiply_then_write)(x, y)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
