"""The backward of `rfftn` fails an assertion on strides.

https://github.com/pytorch/pytorch/issues/182200

The meta kernel's strides are not those of the real result.
"""

import torch


def run(compile, device="cuda", *, dims=(0, 1, 2)):
    torch.manual_seed(0)
    x = torch.randn(4, 8, 8, device=device, requires_grad=True)
    return torch.autograd.grad(compile(lambda x: torch.fft.rfftn(x, dim=dims).abs().sum())(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=1e-3, atol=1e-3)
