import torch

from relapse import Control, Mismatch, Releases, regression

test_tiny = regression(
    issue=197089,
    layer="inductor",
    fails=Mismatch("scaled std, gradient", pattern=r"scaled std: eager 1, compiled 0\n"),
    broken=Releases(),
    controls={"float64": Control({"dtype": torch.float64}, workaround="Compute it in float64.")},
)
