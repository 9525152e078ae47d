import torch

from relapse import CudaRange, Needs, Raises, Releases, regression

test_float8_input = regression(
    issue=149002,
    layer="inductor",
    devices="cuda",
    fails=Raises("NotImplementedError", "isinf. not implemented for .Float8"),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(capability="8.9"),
    controls={"float16": {"dtype": torch.float16}},
)
