import torch

from relapse import CudaRange, Raises, Releases, regression

test_e4m3fnuz = regression(
    issue=184081,
    fix=184521,
    layer="inductor",
    devices="cuda",
    fails=Raises("CompilationError", "fp8e4b8 not supported in this architecture"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"e5m2": {"dtype": torch.float8_e5m2}},
)
