import torch

from relapse import Control, Mismatch, Releases, regression

test_exact_quotients = regression(
    issue=177926,
    fix=177926,
    also=177740,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=4, compiled=3),
    broken=Releases(fixed_in="2.12.1"),
    measured_from="2.11.0",
    controls={"float64": Control({"dtype": torch.float64}, workaround="Divide in float64.")},
)
