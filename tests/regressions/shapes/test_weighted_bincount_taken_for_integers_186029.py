from relapse import Mismatch, Releases, regression

test_truncated = regression(
    issue=186029,
    fix=186077,
    layer="decompositions",
    fails=Mismatch(aspect="dtype", eager="torch.int64", compiled="torch.float32"),
    broken=Releases(fixed_in="2.13.0"),
    controls={"unweighted": {"weighted": False}},
)
