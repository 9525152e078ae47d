"""A sample of Normal with a float16 mean and a float32 scale is float32, and not float16.

https://github.com/pytorch/pytorch/issues/194547
"""

import torch


def run(compile, device="cpu", *, scale_dtype=torch.float32):
    def sample(mean, scale):
        # A scale of zero makes the sample the mean.
        return torch.normal(mean, scale)

    mean = torch.ones(2, dtype=torch.float16, device=device)
    return compile(sample)(mean, torch.zeros(2, dtype=scale_dtype, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
