"""A guard: no Triton template of an fp16 matmul with a bias stores outside its output.

https://github.com/pytorch/pytorch/issues/95312

Almost certainly the fault of https://discuss.pytorch.org/t/173168, an illegal memory access while
`triton_mm` was benchmarked. Its shapes and cause are unknown and it was fixed in February 2023, so
this case has never been seen to fail. No size here is a multiple of a tile.
"""

import torch

TEMPLATES = {"max_autotune": True, "max_autotune_gemm_backends": "TRITON"}


def run(compile, device="cuda", *, m=77, k=200, n=328):
    def add_product(bias, x, w):
        return torch.addmm(bias, x, w)

    torch.manual_seed(0)
    bias, x, w = (torch.rand(*size, device=device).half() for size in ((n,), (m, k), (k, n)))
    # The allocator fills the gaps between these bands with the outputs, the benchmark's included.
    bands = [torch.full((m, n), -1.0, device=device, dtype=torch.float16) for _ in range(33)]
    gaps = [band.data_ptr() for band in bands[1::2]]
    del bands[1::2]
    out = compile(add_product, options=TEMPLATES)(bias, x, w)
    return {"out": out, "bands": torch.stack(bands), "in_a_gap": out.data_ptr() in gaps}


if __name__ == "__main__":
    got, want = run(torch.compile), run(lambda fn, **_: fn)
    for item in ("out", "bands"):
        torch.testing.assert_close(got[item], want[item], rtol=0.005, atol=0)
