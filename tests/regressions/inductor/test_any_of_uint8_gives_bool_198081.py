import torch

from relapse import Mismatch, Releases, regression

test_any = regression(
    issue=198081,
    layer="inductor",
    fails=Mismatch(aspect="dtype", pattern=r"compiled torch\.bool$"),
    broken=Releases(),
    controls={"all": {"reduce": torch.all}},
)
