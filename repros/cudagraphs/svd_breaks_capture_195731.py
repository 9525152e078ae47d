"""`linalg.svd` under CUDA graphs raises on the second call.

https://github.com/pytorch/pytorch/issues/195731

The solver copies to the host, which a capture forbids.
"""

import torch


def run(compile, device="cuda", *, mode="reduce-overhead"):
    spectrum = compile(lambda x: torch.linalg.svd(x, False, driver="gesvda").S, mode=mode)
    torch.manual_seed(0)
    return [spectrum(torch.randn(2, 16, 4, device=device)).clone() for _ in range(3)]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
