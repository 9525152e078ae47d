import torch

from relapse import Control, CudaRange, Mismatch, Releases, regression

test_half_mantissa = regression(
    issue=197091,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="dtype", eager="torch.float32", compiled="torch.float16"),
    broken=Releases(since="2.11.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "same_dtype": Control({"dtype": torch.float32}, workaround="Cast the mantissa first.")
    },
)
