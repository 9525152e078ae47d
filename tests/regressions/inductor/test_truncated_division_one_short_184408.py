import torch

from relapse import Control, Mismatch, Releases, regression

test_exact_quotients = regression(
    issue=184408,
    same_bug_as=177926,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=4, compiled=3),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"float64": Control({"dtype": torch.float64}, workaround="Divide in float64.")},
)
