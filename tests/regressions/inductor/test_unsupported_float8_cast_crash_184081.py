import torch

from relapse import Raises, Releases, regression

test_e4m3fnuz = regression(
    issue=184081,
    layer="inductor",
    devices="cuda",
    fails=Raises("CompilationError", "fp8e4b8 not supported in this architecture"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"e5m2": {"dtype": torch.float8_e5m2}},
)
