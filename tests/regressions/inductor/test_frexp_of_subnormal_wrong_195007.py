import torch

from relapse import Control, CudaRange, Mismatch, Releases, regression

test_subnormal = regression(
    issue=195007,
    fix=195041,
    layer="inductor",
    devices="cuda",
    fails=Mismatch("mantissa, exponent", pattern="eager -129, compiled -2147483647$"),
    broken=Releases(fixed_in="2.15.0"),
    measured_from="2.11.0",
    cuda=CudaRange("report", gpu="2.11.0", not_emulated="it needs flushed subnormals"),
    controls={"float64": Control({"dtype": torch.float64}, workaround="Cast to float64 first.")},
)
