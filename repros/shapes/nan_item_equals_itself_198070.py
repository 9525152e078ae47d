"""A NaN that is captured from item() compares equal to itself, so the wrong branch is taken.

https://github.com/pytorch/pytorch/issues/198070
"""

import torch


def run(compile, device="cpu", *, capture=True):
    def flag_nan(x):
        value = x.item()
        return torch.ones_like(x) if value != value else torch.zeros_like(x)

    with torch._dynamo.config.patch(capture_scalar_outputs=capture):
        return compile(flag_nan, backend="eager")(torch.tensor(torch.nan, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
