import torch

from relapse import CudaRange, Mismatch, Releases, regression

test_any = regression(
    issue=198081,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="dtype", compiled="torch.bool"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"all": {"reduce": torch.all}},
)
