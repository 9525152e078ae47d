import torch

from relapse import Raises, Releases, regression

test_flattened_norms = regression(
    issue=183370,
    layer="inductor",
    fails=Raises("AssertionError", r"unexpected group: \(\(8, 7, 9\), \(\)\) != \(56, 9\)"),
    broken=Releases(fixed_in="2.13.0"),
    controls={"no_batch_norm": {"last": torch.nn.Identity}},
)
