"""`addmm` with an `out_dtype` does not compile.

https://github.com/pytorch/pytorch/issues/163880

The overload is handled as the plain `addmm`, so that the dtype is taken for `beta`.
"""

import torch


def run(compile, device="cuda", *, fused=True):
    def linear(bias, x, weight):
        if fused:
            return torch.addmm(bias, x, weight, out_dtype=torch.float32)
        return bias + torch.mm(x, weight, out_dtype=torch.float32)

    return compile(linear)(*(torch.ones(8, 8, device=device).half() for _ in range(3)))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
