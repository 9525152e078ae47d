from relapse import Mismatch, Releases, regression

test_vectors = regression(
    issue=191308,
    fix=191324,
    layer="inductor",
    fails=Mismatch(aspect="dtype", eager="torch.int8", compiled="torch.int64"),
    broken=Releases(fixed_in="2.15.0"),
    controls={"matrices": {"rows": 2}},
)
