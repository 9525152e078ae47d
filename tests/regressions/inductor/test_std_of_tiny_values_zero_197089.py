import torch

from relapse import Control, Mismatch, Releases, regression

test_tiny = regression(
    issue=197089,
    layer="inductor",
    fails=Mismatch("scaled std, gradient", eager=1, compiled=0),
    broken=Releases(),
    controls={"float64": Control({"dtype": torch.float64}, workaround="Compute it in float64.")},
)
