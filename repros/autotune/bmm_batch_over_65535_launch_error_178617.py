"""The Triton bmm template cannot be launched on a dynamic batch of more than 65,535.

https://github.com/pytorch/pytorch/pull/178617

The batch is the y axis of its grid, and CUDA allows that axis no more.
"""

import torch

ONE_TEMPLATE = {
    "max_autotune": True,
    "max_autotune_gemm_backends": "TRITON",
    "test_configs.max_mm_configs": 1,
}


def run(compile, device="cuda", *, batch=65_536):
    square = compile(lambda x: x @ x, options=ONE_TEMPLATE)
    torch.manual_seed(0)
    small, large = (torch.rand(n, 16, 16, device=device).half() for n in (64, batch))
    torch._dynamo.mark_dynamic(small, 0)
    return {"small": square(small), "large": square(large)[-8:]}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0.01, atol=0.01)
