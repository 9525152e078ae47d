import torch

from relapse import Control, CudaRange, Mismatch, Releases, regression

test_float32_weights = regression(
    issue=197098,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="dtype", eager="torch.bfloat16", compiled="torch.float32"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "one_dtype": Control(
            {"weights": torch.bfloat16}, workaround="Cast the weights to the input's dtype."
        )
    },
)
