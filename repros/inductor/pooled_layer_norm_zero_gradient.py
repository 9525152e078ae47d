"""No gradient gets through a layer norm of globally pooled images that are in channels_last.

This is the head of ConvNeXt, so none of that model's earlier layers learns.
"""

import torch


def run(compile, device="cpu", *, channels_last=True):
    def head(x):
        pooled = torch.nn.functional.adaptive_avg_pool2d(x, 1).permute(0, 2, 3, 1)
        return torch.nn.functional.layer_norm(pooled, (5,), weight, bias)

    weight, bias = torch.ones(5, device=device), torch.zeros(5, device=device)
    x = torch.arange(80.0, device=device).sin().view(4, 2, 2, 5).permute(0, 3, 1, 2)
    x = (x if channels_last else x.contiguous()).requires_grad_()
    y = compile(head)(x)
    return torch.autograd.grad(y, x, torch.arange(20.0, device=device).cos().view_as(y))[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
