import torch

from relapse import Control, Mismatch, Releases, regression

test_float32_weights = regression(
    issue=197098,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="dtype", eager="torch.bfloat16", compiled="torch.float32"),
    broken=Releases(),
    controls={
        "one_dtype": Control(
            {"weights": torch.bfloat16}, workaround="Cast the weights to the input's dtype."
        )
    },
)
