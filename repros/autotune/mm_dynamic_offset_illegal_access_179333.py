"""The Triton mm template reads out of bounds from a slice whose dynamic offset passes 2**31.

https://github.com/pytorch/pytorch/pull/179333

The offset is `start * K`, and K reaches the kernel in 32 bits because the output is small.
"""

import torch

ONE_TEMPLATE = {
    "max_autotune": True,
    "max_autotune_gemm_backends": "TRITON",
    "test_configs.max_mm_configs": 1,
}


def run(compile, device="cuda", *, start=70_000, dynamic=True):
    def far_product(x, w):
        return x[start:] @ w

    torch.manual_seed(0)
    x = torch.empty(start + 64, 2**15, device=device, dtype=torch.float16).uniform_()
    w = torch.rand(2**15, 64, device=device, dtype=torch.float16)
    if dynamic:
        torch._dynamo.mark_dynamic(x, 1)
        torch._dynamo.mark_dynamic(w, 0)
    return compile(far_product, options=ONE_TEMPLATE)(x, w).cpu()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0.01, atol=0)
