import torch

from relapse import Control, Mismatch, Needs, Releases, regression

test_int8 = regression(
    issue=198071,
    needs=Needs(torch="2.15.0", because="eager rejects the bound before that"),
    measured_from="2.15.0",
    layer="inductor",
    fails=Mismatch(eager=127, compiled=44),
    broken=Releases(),
    controls={
        "int16": Control({"dtype": torch.int16}, workaround="Use a dtype that holds the bound.")
    },
)
