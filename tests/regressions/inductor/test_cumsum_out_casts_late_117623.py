import torch

from relapse import CudaRange, Mismatch, Releases, regression

test_integer_out = regression(
    issue=117623,
    fix=177770,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=3, size=4, eager=2, compiled=3),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"float_out": {"dtype": torch.float32}},
)
