import torch

from relapse import Control, CudaRange, Mismatch, Releases, regression

test_exact_quotients = regression(
    issue=177926,
    fix=177926,
    also=177740,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=4, compiled=3),
    broken=Releases(fixed_in="2.12.1"),
    measured_from="2.11.0",
    cuda=CudaRange("report", gpu="2.11.0", not_emulated="it needs the GPU's approximate division"),
    controls={"float64": Control({"dtype": torch.float64}, workaround="Divide in float64.")},
)
