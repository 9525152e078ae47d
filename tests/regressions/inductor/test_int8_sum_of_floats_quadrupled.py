import torch

from relapse import Control, Hardware, Mismatch, Releases, regression

test_sum = regression(
    issue=None,
    found_from=189895,
    layer="inductor",
    fails=Mismatch(eager=16, compiled=64),
    broken=Releases(),
    hardware=Hardware("it takes a vector that is partly filled", cpu=("AVX2", "AVX512")),
    controls={
        "int32": Control({"dtype": torch.int32}, workaround="Sum into int32, and cast afterwards.")
    },
)
