"""The Triton mm template writes nothing when its output has exactly 2**32 elements.

https://github.com/pytorch/pytorch/issues/189054

Its early exit tests `M * N == 0` in 32 bits. Doing no work, it also wins every benchmark.
"""

import torch

ONE_TEMPLATE = {
    "max_autotune": True,
    "max_autotune_gemm_backends": "TRITON",
    "test_configs.max_mm_configs": 1,
}


def run(compile, device="cuda", *, rows=2**16):
    torch.manual_seed(0)
    a = torch.randn(rows, 64, device=device, dtype=torch.bfloat16)
    b = torch.randn(64, 2**16, device=device, dtype=torch.bfloat16)
    return compile(lambda a, b: a @ b, options=ONE_TEMPLATE)(a, b)[-8:, -8:].clone()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0.02, atol=0.1)
