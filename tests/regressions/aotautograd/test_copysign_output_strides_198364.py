import torch

from relapse import Mismatch, Releases, regression

test_mixed_layouts = regression(
    issue=198364,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="stride", eager=(1, 2), compiled=(3, 1)),
    broken=Releases(),
    controls={"mul": {"op": torch.mul}},
)
