import torch

from relapse import Control, CudaRange, Mismatch, Releases, regression

test_float64 = regression(
    issue=187935,
    fix=187941,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(at=(0,), eager=1, compiled=0),
    broken=Releases(fixed_in="2.14.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"float32": Control({"dtype": torch.float32}, workaround="Cast to float32 first.")},
)
