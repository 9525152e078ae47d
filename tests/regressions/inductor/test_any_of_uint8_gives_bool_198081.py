import torch

from relapse import Mismatch, Releases, regression

test_any = regression(
    issue=198081,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="dtype", compiled="torch.bool"),
    broken=Releases(),
    controls={"all": {"reduce": torch.all}},
)
