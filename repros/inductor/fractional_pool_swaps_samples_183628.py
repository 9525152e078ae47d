"""`fractional_max_pool3d` places its windows along the width by the sample that is for the depth.

https://github.com/pytorch/pytorch/pull/183628

The lowering reads the samples in reverse, which is right for two dimensions alone.
"""

import torch


def run(compile, device="cpu", *, last=0.3):
    def pool(x, samples):
        return torch.nn.functional.fractional_max_pool3d(x, 2, (1, 1, 3), _random_samples=samples)

    x = torch.arange(7.0, device=device).expand(1, 3, 3, 7).contiguous()
    return compile(pool)(x, torch.tensor([[[0.1, 0.1, last]]], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
