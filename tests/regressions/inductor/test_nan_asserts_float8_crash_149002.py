import torch

from relapse import Needs, Raises, Releases, regression

test_float8_input = regression(
    issue=149002,
    layer="inductor",
    devices="cuda",
    fails=Raises("NotImplementedError", "isinf. not implemented for .Float8"),
    broken=Releases(),
    measured_from="2.11.0",
    needs=Needs(capability="8.9"),
    controls={"float16": {"dtype": torch.float16}},
)
