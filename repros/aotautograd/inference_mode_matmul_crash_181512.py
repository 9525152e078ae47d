"""A batched matmul under inference_mode crashes AOTAutograd.

https://github.com/pytorch/pytorch/issues/181512
"""

import torch


def run(compile, device="cpu", *, batch=(2,), mode=torch.inference_mode):
    def project(x, w):
        with mode():
            return x @ w

    torch.manual_seed(0)
    x, w = torch.randn(*batch, 4, 8, device=device), torch.randn(8, 8, device=device)
    return compile(project)(x, w)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
