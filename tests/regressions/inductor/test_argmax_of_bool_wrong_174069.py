import torch

from relapse import Control, CudaRange, Mismatch, Releases, regression

test_one_true_row = regression(
    issue=174069,
    fix=174076,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=4, compiled=1),
    broken=Releases(fixed_in="2.12.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"int32": Control({"dtype": torch.int32}, workaround="Cast the mask to int32 first.")},
)
