import torch

from relapse import CudaRange, Mismatch, Raises, Releases, regression

test_int64 = regression(
    issue=195673,
    fix=196163,
    eager_raises=Raises("NotImplementedError", "not implemented for .Long."),
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="raises"),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange(
        "cpu", gpu="2.11.0", not_emulated="it rests on what eager's own CUDA kernel does"
    ),
    controls={"float32": {"dtype": torch.float32}},
)
