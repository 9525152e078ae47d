import torch

from relapse import Control, Mismatch, Releases, regression

test_gradient = regression(
    issue=197888,
    layer="inductor",
    fails=Mismatch(count=8, size=64, eager=1, compiled=5),
    broken=Releases(since="2.13.0", fixed_in="2.15.0"),
    controls={
        "contiguous": Control(
            {"memory_format": torch.contiguous_format}, workaround="Make the input contiguous."
        )
    },
)
