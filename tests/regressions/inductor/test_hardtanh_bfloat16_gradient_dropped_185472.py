import torch

from relapse import CudaRange, Mismatch, Releases, regression

test_gradient = regression(
    issue=185472,
    fix=185840,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(since="2.12.0", fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"float32": {"dtype": torch.float32}},
)
