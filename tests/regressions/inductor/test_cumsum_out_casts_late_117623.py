import torch

from relapse import Mismatch, Releases, regression

test_integer_out = regression(
    issue=117623,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(pattern=r"3 of 4 values differ.*eager 2, compiled 3$"),
    broken=Releases(fixed_in="2.12.1"),
    controls={"float_out": {"dtype": torch.float32}},
)
