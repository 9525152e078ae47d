import torch

from relapse import Control, Mismatch, Releases, regression

test_bfloat16 = regression(
    issue=186481,
    fix=186481,
    layer="inductor",
    devices="cpu",
    fails=Mismatch(aspect="dtype", eager="torch.bfloat16", compiled="torch.float32"),
    broken=Releases(since="2.10.0", fixed_in="2.13.0"),
    controls={"float32": Control({"dtype": torch.float32})},
)
