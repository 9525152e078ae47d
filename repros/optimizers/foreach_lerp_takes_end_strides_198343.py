"""With a weight of 0.5 or more, _foreach_lerp_ takes the strides of `end`, and a view then fails.

https://github.com/pytorch/pytorch/issues/198343

For such weights the decomposition starts from `end`. lerp and lerp_ do the same.
"""

import torch


def run(compile, device="cpu", *, weight=0.75):
    def update(average, value):
        torch._foreach_lerp_([average], [value], weight)
        return average.view(-1)

    value = torch.arange(6.0, device=device).view(3, 2).t()
    return compile(update)(torch.zeros(2, 3, device=device), value)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
