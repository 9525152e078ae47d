import torch

from relapse import Control, Hardware, Mismatch, Releases, regression

test_minimum = regression(
    issue=191499,
    layer="inductor",
    fails=Mismatch(eager=10, compiled={0, 1}),
    broken=Releases(),
    hardware=Hardware("it takes a vector that is partly filled", cpu=("AVX2", "AVX512")),
    controls={"int32": Control({"dtype": torch.int32}, workaround="Use int32.")},
)
