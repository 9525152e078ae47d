import torch

from relapse import Control, CudaRange, Mismatch, Releases, regression

test_half_mean = regression(
    issue=194547,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="dtype", eager="torch.float16", compiled="torch.float32"),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "same_dtype": Control(
            {"scale_dtype": torch.float16}, workaround="Give the scale the dtype of the mean."
        )
    },
)
